/* Nettle's release 4 took the length from the arguments of its digest functions. */
#pragma once

#include <nettle/sha2.h>
#include <nettle/version.h>

/* `kind` is sha256 or the like, and KIND the same in capitals. */
#if NETTLE_VERSION_MAJOR >= 4
#define DIGEST(kind, KIND, hash, digest) kind##_digest(hash, digest)
#else
#define DIGEST(kind, KIND, hash, digest) kind##_digest(hash, KIND##_DIGEST_SIZE, digest)
#endif
