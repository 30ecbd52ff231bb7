#include "daemon/warden/attempt.h"

#include "common/clock.h"
#include "common/files/folder.h"
#include "core/base/result.h"
#include "daemon/warden/capture.h"
#include "daemon/warden/priority.h"
#include "daemon/warden/tree.h"
#include "draw/text.h"

#include <errno.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define GRACE_US (500 * MS)   /* from SIGTERM to SIGKILL */
#define SWEEP_US (5 * MS)     /* between rounds of SIGKILL */
#define PUBLISH_US (200 * MS) /* output of an attempt this old can be followed */
#define MOST_WAIT_MS 200      /* poll's clock stops in suspend, and a lease's does not */

typedef struct {
    post *post;
    const Recipe *recipe;
    GPid first;
    capture streams[STREAMS];
    GArray *claims;
    Result result;
    GError *fault;
    bool doomed; /* the outcome is decided, and the tree is being ended */
    int64_t started_us;
    int64_t lease_until_us;
    int64_t kill_us;
} attempt;

void post_take_signals(post *self)
{
    struct signalfd_siginfo signals[4];
    ssize_t length = read(self->signals, signals, sizeof signals);
    for (ssize_t i = 0; i < length / (ssize_t)sizeof *signals; i++)
        self->dismissed |= signals[i].ssi_signo != SIGCHLD && signals[i].ssi_signo != SIGPIPE;
}

static void doom(attempt *self, Outcome outcome, int64_t grace_us)
{
    self->kill_us = MIN(self->kill_us, clock_now_us() + grace_us);
    if (self->doomed)
        return;
    self->doomed = true;
    self->result.outcome = outcome;
    self->result.status = outcome == OUTCOME__LOST ? 0 : grace_us ? SIGTERM : SIGKILL;
    if (grace_us)
        tree_signal_children(SIGTERM, NULL, NULL);
}

/* False once no process is left. */
static bool reap(attempt *self)
{
    int status = 0;
    struct rusage usage;
    GPid child = 0;
    while ((child = wait4(-1, &status, WNOHANG, &usage)) > 0) {
        self->result.peak_bytes = MAX(self->result.peak_bytes, (uint64_t)usage.ru_maxrss * KIB);
        self->result.cpu_us += (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * SECOND +
                               usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
        if (child != self->first || self->doomed)
            continue;
        self->result.outcome = WIFEXITED(status) ? OUTCOME__EXITED : OUTCOME__KILLED;
        self->result.status =
            (uint32_t)(WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
        self->first = 0;
    }
    return child == 0;
}

/* False if there was nothing to read. */
static bool collect(attempt *self, capture *stream)
{
    gssize count = self->fault ? 0 : capture_read(stream, &self->fault);
    uint64_t limit = self->recipe->output_limit_bytes;
    if (count > 0 && self->streams[0].size_bytes + self->streams[1].size_bytes > limit) {
        g_autofree char *size = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);
        error_set(&self->fault, "it printed more than the limit of %s, which --max-output sets",
                  size);
        count = -1;
    }
    if (count < 0) {
        capture_abandon(stream);
        doom(self, OUTCOME__FAULT, 0);
    }
    return count > 0;
}

static void obey(attempt *self)
{
    for (ProtobufCBinaryData frame; frames_take(&self->post->inbox, &frame);) {
        wire_auto Instruction *told = wire_unpack(&instruction__descriptor, frame.data, frame.len);
        if (told && told->body_case == INSTRUCTION__BODY_RENEW)
            self->lease_until_us = told->renew->lease_until_us;
        else
            doom(self, OUTCOME__CANCELLED, GRACE_US);
    }
}

/* Returns when to look again. */
static int64_t enforce(attempt *self)
{
    int64_t now_us = clock_now_us();
    int64_t timeout_us =
        self->recipe->timeout_us ? self->started_us + self->recipe->timeout_us : NEVER;
    if (now_us >= timeout_us)
        doom(self, OUTCOME__TIMED_OUT, GRACE_US);
    if (now_us >= self->lease_until_us || self->post->dismissed)
        doom(self, OUTCOME__LOST, 0);
    for (int i = 0; i < 2 && now_us >= self->started_us + PUBLISH_US && !self->fault; i++)
        capture_publish(&self->streams[i]);
    if (now_us < self->kill_us)
        return MIN(self->lease_until_us, self->doomed ? self->kill_us : timeout_us);
    tree_signal_children(SIGKILL, NULL, NULL);
    return clock_now_us() + SWEEP_US;
}

/* The warden holds the pipes' write ends too, so that the tree's end wakes it once, not thrice. */
static void watch(attempt *self)
{
    post *post = self->post;
    for (bool alive = true; alive;) {
        obey(self);
        post->lowered = post->lowered || priority_lower_session();
        int timeout_ms =
            clock_timeout_ms(enforce(self), post->lowered ? MOST_WAIT_MS : PRIORITY_RETRY_MS);
        struct pollfd waits[] = {{self->fault ? -1 : self->streams[0].ends[0], POLLIN, 0},
                                 {self->fault ? -1 : self->streams[1].ends[0], POLLIN, 0},
                                 {post->dismissed ? -1 : post->agent, POLLIN, 0},
                                 {post->signals, POLLIN, 0}};
        poll(waits, G_N_ELEMENTS(waits), timeout_ms);
        for (int i = 0; i < 2; i++)
            if (waits[i].revents)
                collect(self, &self->streams[i]);
        if (waits[2].revents && !frames_read(&post->inbox, post->agent))
            post->dismissed = true;
        if (waits[3].revents) {
            post_take_signals(post);
            alive = reap(self);
        }
    }
    for (int i = 0; i < 2; i++)
        while (collect(self, &self->streams[i]))
            ;
}

/* Copying, or a slow directory, may have outlasted the lease that the attempt came with, or the
 * wish for it. */
static bool is_still_wanted(attempt *self)
{
    post *post = self->post;
    for (obey(self); !post->dismissed && poll(&(struct pollfd){post->agent, POLLIN, 0}, 1, 0) > 0;
         obey(self))
        post->dismissed = !frames_read(&post->inbox, post->agent);
    self->started_us = clock_now_us();
    self->result.started_at_us = g_get_real_time();
    if (!self->doomed)
        self->result.outcome = OUTCOME__LOST;
    return !self->doomed && !post->dismissed && self->started_us < self->lease_until_us;
}

static void spawn_and_watch(attempt *self, launcher *launcher, const Start *start)
{
    closed_auto int directory = launcher_prepare(launcher, &self->result, &self->fault);
    if (directory < 0) {
        self->result.outcome = OUTCOME__UNFIT;
        return;
    }
    if (!is_still_wanted(self))
        return;
    bool unfit = false;
    self->first = launcher_spawn(launcher, start, directory, self->streams[0].ends[1],
                                 self->streams[1].ends[1], &unfit, &self->fault);
    if (self->first > 0)
        watch(self);
    else
        self->result.outcome = unfit ? OUTCOME__UNFIT : OUTCOME__FAULT;
    if (self->result.outcome == OUTCOME__KILLED && launcher_lacking_limit(launcher) && !self->fault)
        error_set(&self->fault, "the agent's hard limit on %s is below the submitter's limit",
                  launcher_lacking_limit(launcher));
}

static ssize_t add_to_pack(void *data, const char *bytes, size_t length)
{
    attempt *self = data;
    errno = ENOSPC;
    return capture_add(&self->streams[STREAM__FILES], bytes, length, NULL) ? (ssize_t)length : 0;
}

static void collect_files(attempt *self, const workplace *place, const Start *start)
{
    self->claims = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    harvest made = {.pack = fopencookie(self, "w", (cookie_io_functions_t){.write = add_to_pack}),
                    .claims = self->claims};
    bool packed = workplace_harvest(place, start, &made, &self->fault);
    bool written = !ferror(made.pack);
    if ((fclose(made.pack) != 0 || !written) && packed)
        error_set(&self->fault, "its files would fill the agent's disk");
    if (self->fault) {
        self->result.outcome = OUTCOME__FAULT;
        capture_abandon(&self->streams[STREAM__FILES]);
    }
}

static void run_privately(attempt *self, launcher *launcher, const Start *start)
{
    workplace *place = launcher_workplace(launcher);
    clock_t began = clock();
    self->result.outcome = OUTCOME__FAULT;
    if (workplace_furnish(place, start, &self->result, &self->fault))
        spawn_and_watch(self, launcher, start);
    int64_t ended_us = clock_now_us();
    self->result.run_us = ended_us - self->started_us;
    if (result_is_success(&self->result))
        collect_files(self, place, start);
    self->result.handling_us += clock_now_us() - ended_us;
    self->result.cpu_us +=
        MIN((clock() - began) * SECOND / CLOCKS_PER_SEC, self->result.handling_us);
}

static void report(attempt *self)
{
    Output out = capture_output(&self->streams[0]);
    Output err = capture_output(&self->streams[1]);
    const char *fault = self->fault ? self->fault->message : "";
    g_autofree char *reason = text_printable(fault, strlen(fault));
    Result result = self->result;
    result.reason = reason;
    result.out = &out;
    result.err = &err;
    result.run_us = result.run_us ? result.run_us : clock_now_us() - self->started_us;
    Output files = capture_output(&self->streams[STREAM__FILES]);
    files.data.len = files.file_bytes ? 0 : files.data.len;
    if (self->claims && !self->fault) {
        result.files = &files;
        result.claims = (uint64_t *)(void *)self->claims->data;
        result.n_claims = self->claims->len;
    }
    if (!frames_send(self->post->agent, &result))
        self->post->dismissed = true;
}

void attempt_run(post *post, launcher *launcher, const Start *start)
{
    attempt self = {post,
                    launcher_recipe(launcher),
                    .result = RESULT__INIT,
                    .started_us = clock_now_us(),
                    .lease_until_us = start->lease_until_us,
                    .kill_us = NEVER};
    self.result.trace = start->trace;
    self.result.input_version = start->own->version;
    self.result.started_at_us = g_get_real_time();
    for (Stream stream = 0; stream < STREAMS; stream++)
        capture_open(&self.streams[stream], post->spool, start->trace, stream,
                     self.fault ? NULL : &self.fault);
    self.result.outcome = self.fault ? OUTCOME__FAULT : OUTCOME__LOST;
    workplace *place = launcher_workplace(launcher);
    if (!self.fault && self.started_us < self.lease_until_us)
        (place ? run_privately : spawn_and_watch)(&self, launcher, start);
    report(&self);
    for (Stream stream = 0; stream < STREAMS; stream++)
        capture_close(&self.streams[stream]);
    g_clear_pointer(&self.claims, g_array_unref);
    g_clear_error(&self.fault);
    if (place)
        workplace_tidy(place);
}
