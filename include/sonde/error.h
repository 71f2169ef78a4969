/* Errors of libsonde. A function that can fail returns NULL on success, and
 * otherwise an error that the caller frees. The library never prints or exits. */
#ifndef SONDE_ERROR_H
#define SONDE_ERROR_H

#define SONDE_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

struct sonde_error;

/* What went wrong and where, as one line. Valid until the error is freed. */
SONDE_API const char *sonde_error_message(const struct sonde_error *error);

/* The errno of the call that failed, ENOMEM without memory, or else 0. */
SONDE_API int sonde_error_errno(const struct sonde_error *error);

/* Accepts NULL. */
SONDE_API void sonde_error_free(struct sonde_error *error);

#ifdef __cplusplus
}
#endif

#endif
