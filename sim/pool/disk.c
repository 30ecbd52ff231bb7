#include "sim/pool/disk.h"

typedef struct {
    store_effect change;
    uint64_t step;
} pending;

struct disk {
    GTree *written;
    GTree *synced;
    GQueue unsynced;
    uint64_t synced_count;
    uint64_t needed;
    GHashTable *blobs;
};

static int compare(uint64_t left, uint64_t right)
{
    return (left > right) - (left < right);
}

static int by_key(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
    const Item *first = left;
    const Item *second = right;
    int order = compare(first->shelf, second->shelf);
    order = order ? order : compare(first->log, second->log);
    order = order ? order : compare(first->job, second->job);
    return order ? order : compare(first->key, second->key);
}

static GTree *tree_new(void)
{
    return g_tree_new_full(by_key, NULL, wire_free, NULL);
}

static void pending_destroy(void *data)
{
    g_bytes_unref(((pending *)data)->change.body);
    g_free(data);
}

disk *disk_new(void)
{
    disk *self = g_new(disk, 1);
    *self = (disk){tree_new(), tree_new(), .blobs = id_table_new(g_free)};
    return self;
}

void disk_destroy(disk *self)
{
    if (!self)
        return;
    g_tree_unref(self->written);
    g_tree_unref(self->synced);
    g_queue_clear_full(&self->unsynced, pending_destroy);
    g_hash_table_unref(self->blobs);
    g_free(self);
}

static Item item_at(Shelf shelf, log_id log, job_key job, uint64_t key)
{
    Item item = ITEM__INIT;
    item.shelf = shelf;
    item.log = log;
    item.job = job;
    item.key = key;
    return item;
}

static void put(GTree *tree, const Item *item)
{
    Item *copy = wire_copy(item);
    g_tree_replace(tree, copy, copy);
}

static void erase(GTree *tree, Item first, Item last)
{
    for (GTreeNode *next = NULL; (next = g_tree_lower_bound(tree, &first)) &&
                                 by_key(g_tree_node_key(next), &last, NULL) <= 0;)
        g_tree_remove(tree, g_tree_node_key(next));
}

static void apply(GTree *tree, const store_effect *change)
{
    Item item = item_at(change->shelf, change->log, change->job, change->key);
    if (change->kind == STORE_PUT) {
        item.version = change->version;
        item.body = wire_view(change->body);
        put(tree, &item);
    } else if (change->kind == STORE_ERASE) {
        erase(tree, item, item_at(change->shelf, change->log, change->job, change->last_key));
    } else {
        job_key last_job = change->kind == STORE_ERASE_JOB ? change->job : UINT64_MAX;
        for (Shelf shelf = SHELF__LOG; shelf <= SHELF__RESULT; shelf++)
            erase(tree, item_at(shelf, change->log, change->job, 0),
                  item_at(shelf, change->log, last_job, UINT64_MAX));
    }
}

static void erase_blobs(disk *self, log_id log, job_key job)
{
    FOR_EACH_VALUE (Blob, blob, self->blobs)
        if (blob->log == log && (!job || blob->job == job))
            g_hash_table_iter_remove(&blob_cursor);
}

void disk_change(disk *self, const store_effect *change, uint64_t step)
{
    apply(self->written, change);
    if (change->kind == STORE_ERASE_JOB || change->kind == STORE_ERASE_LOG)
        erase_blobs(self, change->log, change->job);
    pending queued = {*change, step};
    if (change->body)
        g_bytes_ref(change->body);
    g_queue_push_tail(&self->unsynced, g_memdup2(&queued, sizeof queued));
    if (!change->lazy)
        self->needed = disk_written(self);
}

uint64_t disk_written(const disk *self)
{
    return self->synced_count + self->unsynced.length;
}

uint64_t disk_needed(const disk *self)
{
    return self->needed;
}

uint64_t disk_synced(const disk *self)
{
    return self->synced_count;
}

void disk_sync(disk *self, uint64_t through)
{
    for (uint64_t step = 0; self->unsynced.length; self->synced_count++) {
        const pending *next = self->unsynced.head->data;
        if (self->synced_count >= through && next->step != step)
            return;
        step = next->step;
        apply(self->synced, &next->change);
        pending_destroy(g_queue_pop_head(&self->unsynced));
    }
}

void disk_crash(disk *self, double share_kept)
{
    disk_sync(self, self->synced_count + (uint64_t)(share_kept * self->unsynced.length));
    g_queue_clear_full(&self->unsynced, pending_destroy);
    self->needed = self->synced_count;
    g_tree_remove_all(self->written);
    for (GTreeNode *each = g_tree_node_first(self->synced); each; each = g_tree_node_next(each))
        put(self->written, g_tree_node_key(each));
}

GPtrArray *disk_items(const disk *self, bool synced_only)
{
    GPtrArray *items = g_ptr_array_new();
    for (GTreeNode *each = g_tree_node_first(synced_only ? self->synced : self->written); each;
         each = g_tree_node_next(each))
        g_ptr_array_add(items, g_tree_node_key(each));
    return items;
}

const Item *disk_find(const disk *self, bool synced_only, Shelf shelf, log_id log, job_key job,
                      uint64_t key)
{
    Item wanted = item_at(shelf, log, job, key);
    return g_tree_lookup(synced_only ? self->synced : self->written, &wanted);
}

static int by_version(const void *left, const void *right)
{
    return compare((*(Item *const *)left)->version, (*(Item *const *)right)->version);
}

static GPtrArray *page(const disk *self, const cargo_order *order, guint most, uint64_t *through)
{
    GPtrArray *items = disk_items(self, false);
    for (guint i = items->len; i-- > 0;) {
        const Item *item = items->pdata[i];
        if (item->shelf < SHELF__JOB || item->log != order->log || item->version <= order->after ||
            item->version > order->through)
            g_ptr_array_remove_index_fast(items, i);
    }
    g_ptr_array_sort(items, by_version);
    guint count = MIN(most, items->len);
    while (count < items->len && by_version(&items->pdata[count - 1], &items->pdata[count]) == 0)
        count++;
    *through = count < items->len ? ((Item *)items->pdata[count - 1])->version : order->through;
    g_ptr_array_set_size(items, (gint)count);
    return items;
}

/* Simulated jobs have rows of no values, so a transfer needs only the recipe. */
GBytes *disk_cargo(const disk *self, const cargo_order *order, guint page_items)
{
    Cargo cargo = CARGO__INIT;
    g_autoptr(GPtrArray) items = NULL;
    if (order->kind == CARGO_ITEMS) {
        items = page(self, order, page_items, &cargo.through);
        cargo.items = (Item **)items->pdata;
        cargo.n_items = items->len;
    } else if (order->recipe) {
        const Item *recipe = disk_find(self, false, SHELF__RECIPE, order->log, order->job, 0);
        if (!recipe)
            return NULL;
        cargo.recipe = recipe->body;
    }
    Message message = MESSAGE__INIT;
    message.cargo = &cargo;
    return wire_pack(&message);
}

void disk_add_blob(disk *self, const Blob *blob)
{
    Blob *copy = g_memdup2(blob, sizeof *blob);
    g_hash_table_replace(self->blobs, &copy->id, copy);
}

bool disk_has_blob(const disk *self, uint64_t id)
{
    return g_hash_table_contains(self->blobs, &id);
}
