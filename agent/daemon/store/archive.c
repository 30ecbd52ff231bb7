#include "daemon/store/archive.h"

#include "core/base/limits.h"
#include "core/base/row.h"
#include "core/base/wire.h"
#include "daemon/store/item_reader.h"

struct archive {
    store *store;

    /* The part of a job's rows that was read last. */
    job_key job;
    uint32_t first;
    GByteArray *rows;
    GArray *offsets; /* where each row starts, and where the last ends */
};

archive *archive_new(store *store)
{
    archive *self = g_new(archive, 1);
    *self = (archive){.store = store,

                      .rows = g_byte_array_new(),
                      .offsets = g_array_new(FALSE, FALSE, sizeof(guint))};
    return self;
}

void archive_destroy(archive *self)
{
    if (!self)
        return;
    g_byte_array_unref(self->rows);
    g_array_unref(self->offsets);
    g_free(self);
}

static GBytes *packed_recipe(const archive *self, log_id log, job_key job, GError **error)
{
    g_auto(item_reader) reader = item_reader_from(self->store, SHELF__RECIPE, log, job, 0);
    Item item;
    GBytes *recipe =
        item_reader_next(&reader, &item, error) ? g_bytes_new(item.body.data, item.body.len) : NULL;
    if (!recipe && !*error)
        error_set(error, "has no copy of the job's command");
    return recipe;
}

Recipe *archive_recipe(const archive *self, log_id log, job_key job, GError **error)
{
    g_autoptr(GBytes) packed = packed_recipe(self, log, job, error);
    Recipe *recipe = packed ? wire_unpack_bytes(&recipe__descriptor, packed) : NULL;
    if (packed && !recipe)
        error_set(error, "cannot make sense of the job's command");
    return recipe;
}

static void load_rows(archive *self, log_id log, job_key job, uint32_t width, uint32_t task,
                      GError **error)
{
    g_auto(item_reader) reader = item_reader_down_from(self->store, SHELF__ROWS, log, job, task);
    Item item = ITEM__INIT;
    if (!item_reader_next(&reader, &item, error))
        item.body.len = 0;
    self->job = job;
    self->first = (uint32_t)item.key;
    g_byte_array_append(g_byte_array_set_size(self->rows, 0), item.body.data, (guint)item.body.len);

    g_array_append_val(g_array_set_size(self->offsets, 0), (guint){0});
    ProtobufCBinaryData rest = {.len = self->rows->len, .data = self->rows->data};
    while (row_take(&rest, width, NULL))
        g_array_append_val(self->offsets, (guint){self->rows->len - (guint)rest.len});
}

static bool has_row(const archive *self, job_key job, uint32_t task)
{
    return job == self->job && task >= self->first && task - self->first + 1 < self->offsets->len;
}

bool archive_row(archive *self, log_id log, job_key job, uint32_t width, uint32_t task,
                 ProtobufCBinaryData *row, GError **error)
{
    *row = (ProtobufCBinaryData){0};
    if (!width)
        return true;
    if (!has_row(self, job, task))
        load_rows(self, log, job, width, task, error);
    if (!has_row(self, job, task))
        return !*error && fail(error, "has no copy of the values of task %u", task);
    const guint *offset = &g_array_index(self->offsets, guint, task - self->first);
    *row = (ProtobufCBinaryData){offset[1] - offset[0], self->rows->data + offset[0]};
    return true;
}

static GBytes *pack(Cargo *cargo)
{
    Message message = MESSAGE__INIT;
    message.cargo = cargo;
    return wire_pack(&message);
}

static GBytes *tasks_cargo(archive *self, const cargo_order *order, GError **error)
{
    g_autoptr(GBytes) recipe =
        order->recipe ? packed_recipe(self, order->log, order->job, error) : NULL;
    g_autoptr(GByteArray) rows = g_byte_array_new();
    for (uint32_t i = 0; i < order->tasks.length; i++) {
        for (uint32_t n = 0; n < order->tasks.at[i].count; n++) {
            ProtobufCBinaryData row;
            if (!archive_row(self, order->log, order->job, order->width,
                             order->tasks.at[i].first + n, &row, error))
                return NULL;
            g_byte_array_append(rows, row.data, (guint)row.len);
        }
    }
    Cargo cargo = CARGO__INIT;
    cargo.recipe = recipe ? wire_view(recipe) : cargo.recipe;
    cargo.rows = (ProtobufCBinaryData){rows->len, rows->data};
    return *error ? NULL : pack(&cargo);
}

/* A batch ends only between versions. */
static GBytes *items_cargo(const archive *self, const cargo_order *order, GError **error)
{
    g_auto(item_reader) reader = item_reader_newer(self->store, order->log, order->after);
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(wire_free);
    Cargo cargo = CARGO__INIT;
    cargo.through = order->through;
    size_t bytes = 0;
    for (Item item; item_reader_next(&reader, &item, error) && item.version <= cargo.through;) {
        g_ptr_array_add(items, wire_copy(&item));
        bytes += sizeof item + item.body.len;
        cargo.through = bytes > BATCH_BYTES ? item.version : cargo.through;
        if (bytes > MAX_MESSAGE_BYTES)
            error_set(error, "has more items of one version than a message holds");
    }
    cargo.items = (Item **)items->pdata;
    cargo.n_items = items->len;
    return *error ? NULL : pack(&cargo);
}

GBytes *archive_cargo(archive *self, const cargo_order *order, GError **error)
{
    return order->kind == CARGO_TASKS ? tasks_cargo(self, order, error)
                                      : items_cargo(self, order, error);
}
