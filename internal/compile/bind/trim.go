package bind

/*
#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
static void trim(void) { malloc_trim(0); }
#else
static void trim(void) {}
#endif
*/
import "C"

// trimHeap gives the memory that the parser has freed back to the system. glibc would keep up to 64 MB of it for each thread.
func trimHeap() { C.trim() }
