package spillstore

import (
	"errors"
	"fmt"
	"io"
	"log"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
)

// guard runs a call into Badger. It turns into an error a panic, a fault on a mapped file, and a log.Fatal that is trapped.
func guard(call func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = errors.New("a mapped file could not be read or written")
		default:
			err = fmt.Errorf("%v", failure)
		}
	}()
	return call()
}

// fatalTrap is the standard logger's output. Badger calls log.Fatal if it cannot open one of its files, and no check beforehand
// can keep another goroutine from taking the last descriptor. The message is written before the exit, so a panic here prevents it.
type fatalTrap struct{ io.Writer }

var trapMutex sync.Mutex

// trapFatalErrors installs the fatalTrap, unless it is in place.
func trapFatalErrors() {
	trapMutex.Lock()
	defer trapMutex.Unlock()
	if _, installed := log.Writer().(fatalTrap); !installed {
		log.SetOutput(fatalTrap{log.Writer()})
	}
}

func (t fatalTrap) Write(message []byte) (int, error) {
	if isCalledBy(log.Fatalf) && isCalledBy(guard) {
		panic(strings.Join(strings.Fields(string(message)), " "))
	}
	return t.Writer.Write(message)
}

// isCalledBy reports whether a function is on this goroutine's stack.
func isCalledBy(function any) bool {
	name := runtime.FuncForPC(reflect.ValueOf(function).Pointer()).Name()
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for {
		frame, more := frames.Next()
		if frame.Function == name || !more {
			return frame.Function == name
		}
	}
}
