#include "core/balancing/contacts.h"

#include "core/base/smoothing.h"

#include <math.h>

#define ROUND_TRIP_GAIN 0.2

/* News of a slot lasts this share of a task at least, and is worth under 0.1% after seven spans. */
#define LEAST_MEMORY 0.2
#define FORGOTTEN 7

contacts contacts_new(const context *context)
{
    return (contacts){context, g_ptr_array_new_with_free_func(g_free), g_ptr_array_new(), 0};
}

void contacts_clear(contacts *self)
{
    g_ptr_array_unref(self->asked);
    g_ptr_array_unref(self->all);
}

contact *contacts_find(const contacts *self, const member *with)
{
    return with->position < self->all->len ? self->all->pdata[with->position] : NULL;
}

contact *contacts_ensure(contacts *self, const member *with)
{
    if (with->position >= self->all->len)
        g_ptr_array_set_size(self->all, (gint)with->position + 1);
    void **place = &self->all->pdata[with->position];
    if (!*place)
        *place = g_memdup2(&(contact){.member = with}, sizeof(contact));
    return *place;
}

contact *contacts_own(contacts *self)
{
    return contacts_ensure(self, members_self(self->context->members));
}

void contacts_set_asked(contacts *self, contact *with, bool asked)
{
    if (asked == with->asked)
        return;
    with->asked = asked;
    with->served = false;
    if (asked && !contact_is_self(with))
        g_ptr_array_add(self->asked, with);
    else
        g_ptr_array_remove_fast(self->asked, with);
}

static void time_link(double *estimate_s, double sample_s)
{
    *estimate_s = smooth(*estimate_s, sample_s, *estimate_s > 0 ? ROUND_TRIP_GAIN : 1);
}

void contacts_on_answer(contacts *self, contact *with, int64_t stood_us)
{
    /* Over a long stay, the drift between two clocks would swamp the link's time. */
    int64_t trip_us = self->context->now_us - with->asked_us - stood_us;
    if (with->asked && !with->answered && !contact_is_self(with) && trip_us >= stood_us / 10) {
        time_link(&with->round_trip_s, seconds_of(trip_us));
        time_link(&self->round_trip_s, seconds_of(trip_us));
    }
    with->answered = true;
}

double contacts_round_trip_s(const contacts *self, const contact *with)
{
    return contact_is_self(with)    ? 0
           : with->round_trip_s > 0 ? with->round_trip_s
                                    : self->round_trip_s;
}

const Load *contacts_load(const contacts *self, const contact *with)
{
    return contact_is_self(with) ? &self->context->load : &with->member->load;
}

/* A slot that is freed at the rate 1 / task_s, and is free for a share p of the time, forgets its
 * state at the rate 1 / (p task_s). */
double contacts_chance_free(const contacts *self, const contact *with, double task_s, double usual)
{
    const Load *load = contacts_load(self, with);
    if (contact_is_self(with))
        return load->free > 0;
    if (with->asked)
        return 0;
    bool was_free = with->member->heard_us > with->full_us && load->free > load->wanted;
    double age_s = seconds_of(self->context->now_us - MAX(with->member->heard_us, with->full_us));
    double forgotten = age_s * member_slots(with->member) / (task_s * MAX(usual, LEAST_MEMORY));
    return forgotten > FORGOTTEN ? usual : smooth(usual, was_free, exp(-forgotten));
}
