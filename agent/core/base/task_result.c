#include "core/base/task_result.h"

OutputBlob result_blob(const Result *result, log_id log, job_key job)
{
    OutputBlob blob = OUTPUT_BLOB__INIT;
    blob.log = log;
    blob.job = job;
    blob.id = result->trace;
    blob.out_bytes = result->out->file_bytes;
    blob.err_bytes = result->err->file_bytes;
    blob.files_bytes = result->files->file_bytes;
    blob.out_checksum = result->out->checksum;
    blob.err_checksum = result->err->checksum;
    blob.files_checksum = result->files->checksum;
    return blob;
}
