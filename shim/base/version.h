#ifndef CG_BASE_VERSION_H
#define CG_BASE_VERSION_H

#define CG_VERSION "0.2.0"

/* Raised only when a reader of the last one would misread a trace; added fields do not count. */
#define CG_SCHEMA_VERSION 1

#endif
