package engine

import (
	"runtime"
	"sync"
	"time"
)

// While all of Go's threads are busy, it looks at the sockets only every 10 ms, and a lookup needs several looks. So the scheduler has
// spare threads while short statements run beside large ones. It does not otherwise, since they cost a large join up to a tenth.
const (
	spareThreads = 6
	spareTime    = time.Minute
)

// cores is read before any threads are added.
var cores = runtime.GOMAXPROCS(0)

// spare belongs to the process, as the scheduler does.
var spare struct {
	sync.Mutex
	expiry *time.Timer // nil while there are no spare threads
}

// keepSpareThreads does nothing under a CPU quota, where more threads would get the whole process throttled.
func keepSpareThreads() {
	spare.Lock()
	defer spare.Unlock()
	switch {
	case spare.expiry != nil:
		spare.expiry.Reset(spareTime)
	case cores == runtime.NumCPU():
		runtime.GOMAXPROCS(cores + spareThreads)
		spare.expiry = time.AfterFunc(spareTime, dropSpareThreads)
	}
}

func dropSpareThreads() {
	spare.Lock()
	defer spare.Unlock()
	runtime.GOMAXPROCS(cores)
	spare.expiry = nil
}
