# shellcheck shell=bash
# Reads a report page, which is well-formed XML.

# page_text FILE XPATH
page_text() {
  xmllint --xpath "string($2)" "$1"
}

# page_number FILE XPATH: the number that the text starts with.
page_number() {
  [[ $(page_text "$@") =~ ^[0-9]+(\.[0-9]+)? ]] || fail "$2 is not a number" || return
  echo "${BASH_REMATCH[0]}"
}

# These print XPaths.
tile() { echo "//div[dt='$1']/dd"; }
section() { echo "//section[h2='$1']"; }
count_of_bars() { echo "count($(section 'Tasks by agent')/figure[1]//*[local-name()='rect']/*)"; }
