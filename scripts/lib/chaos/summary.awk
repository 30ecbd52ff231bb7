# Sums up the judge's figures, which come sorted by their second field.

function spread(name, title, n) {
  n = count[name]
  if (n) printf "%s: median %.1f s, worst %.1f s, of %d.\n", title, seconds[name, int((n + 1) / 2)], seconds[name, n], n
}

NF == 2 { seconds[$1, ++count[$1]] = $2 }
NF > 2 { for (i = 2; i <= NF; i++) sum[i] += $i }

END {
  printf "%d tasks, %d faults; %d lost, %d repeated, %d overlapping, %d orphans.\n", sum[2], sum[3], sum[4], sum[5], sum[6], sum[7]
  spread("task", "From an agent's loss until its task started again")
  spread("home", "From the home's loss until the job was moving again")
}
