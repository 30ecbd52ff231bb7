#include "daemon/calls/answer_shape.h"

#include <glib.h>

#define FIELDS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    const char *const *fields; /* that may be set, besides the detail; NULL for none */
    Answer__DetailCase detail; /* that must be set */
} answer_shape;

static const answer_shape failure = {.fields = FIELDS("error", "again", "no_sound_copy")};

static const answer_shape successes[] = {
    [CALL__BODY_CHOOSE_LOG] = {.fields = FIELDS("log", "agent", "jobs")},
    [CALL__BODY_SUBMIT] = {.fields = FIELDS("log", "agent", "jobs")},
    [CALL__BODY_CONTROL_JOB] = {.fields =
                                    FIELDS("log", "agent", "jobs", "retried", "cursor", "more")},
    [CALL__BODY_LIST_JOBS] = {.fields = FIELDS("jobs", "cursor", "more", "missing")},
    [CALL__BODY_WATCH_JOB] = {.fields = FIELDS("jobs", "results", "rows", "cursor", "more")},
    [CALL__BODY_GET_HISTORY] = {.fields = FIELDS("cursor", "more"),
                                .detail = ANSWER__DETAIL_HISTORY},
    [CALL__BODY_READ_BYTES] = {.fields = FIELDS("data", "busy")},
    [CALL__BODY_PEEK_OUTPUT] = {.fields = FIELDS("data", "trace")},
    [CALL__BODY_OFFER_INPUTS] = {.fields = FIELDS("agent")},
    [CALL__BODY_GET_INPUT_STATUS] = {.fields = FIELDS("agent"),
                                     .detail = ANSWER__DETAIL_INPUT_STATUS},
    [CALL__BODY_LIST_AGENTS] = {.fields = FIELDS("agents", "troubles", "unmet_seed", "set_aside")},
    [CALL__BODY_INSPECT] = {.fields =
                                FIELDS("agents", "troubles", "unmet_seed", "set_aside", "jobs"),
                            .detail = ANSWER__DETAIL_INSIGHT},
    [CALL__BODY_DIAGNOSE] = {.detail = ANSWER__DETAIL_FINDINGS},
    [CALL__BODY_GET_LOAD] = {.fields = FIELDS("agents")},
    [CALL__BODY_LEAVE] = {.fields = FIELDS("agents")},
    [CALL__BODY_STOP] = {.fields = FIELDS("agents")},
    [CALL__BODY_AWAY] = {.fields = FIELDS("agents")},
    [CALL__BODY_MEET] = {.fields = FIELDS("agents")},
    [CALL__BODY_ADOPT] = {.fields = NULL},
    [CALL__BODY_FAULT] = {.fields = NULL},
    [CALL__BODY_FORGET] = {.fields = NULL},
};

static answer_shape success_of(const Call *call)
{
    g_assert(call->body_case < G_N_ELEMENTS(successes));
    answer_shape shape = successes[call->body_case];
    if (call->body_case == CALL__BODY_WATCH_JOB && call->watch_job->with_command_spec)
        shape.detail = ANSWER__DETAIL_COMMAND_SPEC;
    return shape;
}

static bool is_set(const Answer *answer, const ProtobufCFieldDescriptor *field)
{
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        return G_STRUCT_MEMBER(size_t, answer, field->quantifier_offset);
    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
        return G_STRUCT_MEMBER(const char *, answer, field->offset)[0];
    case PROTOBUF_C_TYPE_BYTES:
        return G_STRUCT_MEMBER(ProtobufCBinaryData, answer, field->offset).len;
    case PROTOBUF_C_TYPE_BOOL:
        return G_STRUCT_MEMBER(protobuf_c_boolean, answer, field->offset);
    case PROTOBUF_C_TYPE_UINT32:
        return G_STRUCT_MEMBER(uint32_t, answer, field->offset);
    default:
        g_assert(field->type == PROTOBUF_C_TYPE_UINT64 || field->type == PROTOBUF_C_TYPE_FIXED64);
        return G_STRUCT_MEMBER(uint64_t, answer, field->offset);
    }
}

bool answer_has_shape(const Answer *answer, const Call *call)
{
    answer_shape shape = answer->error[0] ? failure : success_of(call);
    for (unsigned i = 0; i < answer__descriptor.n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &answer__descriptor.fields[i];
        if (!(field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) && is_set(answer, field) &&
            !(shape.fields && g_strv_contains(shape.fields, field->name)))
            return false;
    }
    return answer->detail_case == shape.detail;
}
