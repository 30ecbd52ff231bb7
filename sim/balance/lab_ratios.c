#include "sim/balance/lab_ratios.h"

#include "sim/balance/hosted/core_policies.h"
#include "sim/balance/rivals/rivals.h"

#include <math.h>

lab_ratios lab_ratios_of(const study *row, size_t policies)
{
    double adaptive_s = NAN, oracle_s = NAN, rival_s = NAN;
    for (const study *each = row; each < row + policies; each++) {
        double response_s = each->result.values[METRIC_MEAN_RESPONSE].mean;
        if (each->policy.run == hosted_adaptive.run)
            adaptive_s = response_s;
        else if (each->policy.run == rival_oracle.run)
            oracle_s = response_s;
        else if (!each->policy.evolves)
            rival_s = fmin(rival_s, response_s);
    }
    return (lab_ratios){.to_rival = adaptive_s / rival_s, .to_oracle = adaptive_s / oracle_s};
}

lab_summary lab_summarise(const study *studies, size_t labs, size_t policies)
{
    lab_summary all = {0};
    running_stats to_rival = {0}, to_oracle = {0};
    for (const study *row = studies; row < studies + labs * policies; row += policies) {
        lab_ratios ratios = lab_ratios_of(row, policies);
        running_stats_add(&to_rival, log(ratios.to_rival));
        all.behind += ratios.to_rival > 1 + LAB_TOLERANCE;
        if (ratios.to_rival > all.worst_to_rival) {
            all.worst_to_rival = ratios.to_rival;
            all.worst_lab = row->scenario;
        }
        if (scenario_is_near(row->scenario) && !isnan(ratios.to_oracle))
            running_stats_add(&to_oracle, log(ratios.to_oracle));
    }
    all.to_rival = exp(to_rival.mean);
    all.near_labs = (uint32_t)to_oracle.count;
    all.near_to_oracle = exp(to_oracle.mean);
    return all;
}
