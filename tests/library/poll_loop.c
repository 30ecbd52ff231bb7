/* One thread follows two jobs in one poll loop. The first job cannot end until the loop has seen
 * the end of the second, so a step that blocked would hang the program. */
#include "require.h"

#include <poll.h>
#include <pthread.h>
#include <shoal.h>
#include <string.h>

#define PATIENCE_MS 60000

typedef struct {
    shoal_client *client;
    pthread_t loop_thread;
    shoal_code code;
    shoal_status status;
    char output[64];
} watcher;

static struct pollfd readable(const shoal_client *client)
{
    return (struct pollfd){.fd = shoal_descriptor(client), .events = POLLIN};
}

static shoal_code finish(shoal_client *client, shoal_code code)
{
    REQUIRE(code == SHOAL_AGAIN);
    while (code == SHOAL_AGAIN) {
        struct pollfd wanted = readable(client);
        REQUIRE(poll(&wanted, 1, PATIENCE_MS) == 1);
        code = shoal_step(client);
    }
    struct pollfd idle = readable(client);
    REQUIRE(poll(&idle, 1, 0) == 0);
    return code;
}

static bool collect(void *data, const shoal_output *output)
{
    watcher *self = data;
    REQUIRE(pthread_equal(pthread_self(), self->loop_thread));
    REQUIRE(shoal_step(self->client) == SHOAL_BUSY);
    REQUIRE(strlen(self->output) + output->length < sizeof self->output);
    memcpy(self->output + strlen(self->output), output->bytes, output->length);
    return true;
}

static void start(watcher *self, const char *script)
{
    *self =
        (watcher){.client = shoal_open(&(shoal_options){.nonblocking = true, .start_agent = true}),
                  .loop_thread = pthread_self()};
    shoal_job job = {.command = WORDS(script)};
    shoal_id id;
    REQUIRE(finish(self->client, shoal_submit(self->client, &job, &id)) == SHOAL_OK);
    shoal_reader reader = {.on_output = collect, .data = self, .task = 1, .live = true};
    self->code = shoal_follow(self->client, id.text, &reader, &self->status);
    REQUIRE(shoal_pause(self->client, id.text) == SHOAL_BUSY);
}

static void follow_two_jobs(void)
{
    watcher slow;
    watcher quick;
    start(&quick, "echo quick");
    start(&slow, "echo begun; until [ -e go ]; do sleep 0.05; done; echo ended");
    while (slow.code == SHOAL_AGAIN) {
        struct pollfd wanted[] = {readable(slow.client), readable(quick.client)};
        REQUIRE(poll(wanted, 2, PATIENCE_MS) > 0);
        slow.code = shoal_step(slow.client); /* whether it is ready or not */
        if (wanted[1].revents)
            quick.code = shoal_step(quick.client);
        if (quick.code == SHOAL_OK && strcmp(slow.output, "begun\n") == 0) {
            FILE *go = fopen("go", "w");
            REQUIRE(go && fclose(go) == 0);
        }
    }
    REQUIRE(slow.code == SHOAL_OK && slow.status.succeeded == 1);
    REQUIRE(strcmp(slow.output, "begun\nended\n") == 0 && strcmp(quick.output, "quick\n") == 0);
    REQUIRE(finish(slow.client, shoal_resume(slow.client, "nothing")) == SHOAL_NO_JOB);
    REQUIRE(strstr(shoal_message(slow.client), "there is no job \"nothing\""));
    REQUIRE(shoal_step(slow.client) == SHOAL_INVALID);
    shoal_close(slow.client);
    shoal_close(quick.client);
}

static void close_while_a_callback_is_due(void)
{
    watcher endless;
    start(&endless, "echo begun; sleep 600");
    struct pollfd wanted = readable(endless.client);
    REQUIRE(poll(&wanted, 1, PATIENCE_MS) == 1);
    shoal_close(endless.client);
    REQUIRE(!endless.output[0]);
}

int main(void)
{
    follow_two_jobs();
    close_while_a_callback_is_due();
    return 0;
}
