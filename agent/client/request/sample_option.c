#include "client/request/sample_option.h"

#include <math.h>

/* A sample's tasks are listed in the job spec, so their number is limited. */
#define MOST_TASKS 1000

static int smallest_first(const void *left, const void *right, void *data)
{
    const GArray *sizes = data;
    uint64_t first = g_array_index(sizes, uint64_t, *(const uint32_t *)left);
    uint64_t second = g_array_index(sizes, uint64_t, *(const uint32_t *)right);
    return (first > second) - (first < second);
}

bool sample_choose(const client_hooks *hooks, const char *text, uint32_t total, const GArray *sizes,
                   spans *chosen, GError **error)
{
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    bool share = g_str_equal(end, "%");
    if (!(number > 0 && number <= (share ? 100 : MOST_TASKS)) ||
        (!share && (end[0] || number != floor(number))))
        return fail(error,
                    "--sample takes a number of tasks up to %d, or a share such as 5%%, not \"%s\"",
                    MOST_TASKS, text);
    uint64_t count = (uint64_t)MIN(share ? ceil(number * total / 100) : number, MOST_TASKS);
    if (count >= total)
        hooks_notify(hooks, NOTICE_REMARK, "the sample is the whole job, so no task is held");
    g_autoptr(GArray) order = g_array_sized_new(FALSE, FALSE, sizeof(uint32_t), sizes->len);
    for (uint32_t row = 0; row < sizes->len; row++)
        g_array_append_val(order, row);
    g_array_sort_with_data(order, smallest_first, (void *)sizes);
    for (uint64_t i = 0; i < count && count < total; i++) {
        uint32_t rank = count == 1 ? total - 1 : (uint32_t)(i * (total - 1) / (count - 1));
        spans_add_task(chosen, 1 + (order->len ? g_array_index(order, uint32_t, rank) : rank));
    }
    return true;
}
