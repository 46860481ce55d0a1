package sqlite

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"pgsmj/internal/source"
)

const defaultBusyTimeout = 5 * time.Second

// address is a file, and how to open it.
type address struct {
	path          string
	ignoreLocks   bool
	reversesGUIDs *bool         // nil leaves it to the file's values
	busyTimeout   time.Duration // how long to wait for a writer's lock
}

func parseURL(text string) (a address, err error) {
	_, path, _ := strings.Cut(text, ":")
	a.busyTimeout = defaultBusyTimeout
	a.path, err = source.ExpandHome(strings.TrimPrefix(path, "//"))
	if err != nil {
		return a, err
	}
	mark := strings.LastIndexByte(a.path, '?')
	if mark >= 0 && strings.Contains(a.path[mark:], "=") && sizeOf(a.path) < 0 { // A file's own name may have both.
		if err := a.setParameters(a.path[mark+1:]); err != nil {
			return a, err
		}
		a.path = a.path[:mark]
	}
	if a.path == "" {
		return a, errors.New("it names no file, as in sqlite:orders.db")
	}
	a.path, err = filepath.Abs(a.path)
	return a, err
}

func (a *address) setParameters(query string) error {
	parameters, err := url.ParseQuery(query)
	if err != nil {
		return err
	}
	for key := range parameters {
		switch text := parameters.Get(key); key {
		case "immutable":
			a.ignoreLocks, err = strconv.ParseBool(text)
			if err != nil {
				return errors.New("immutable must be 1 or 0")
			}
		case "busy_timeout":
			milliseconds, err := strconv.ParseUint(text, 10, 31)
			if err != nil {
				return errors.New("busy_timeout must be a number of milliseconds")
			}
			a.busyTimeout = time.Duration(milliseconds) * time.Millisecond
		case "guid":
			if text != "dotnet" && text != "standard" {
				return errors.New("guid must be dotnet or standard")
			}
			a.reversesGUIDs = new(text == "dotnet")
		case "mode":
			if text != "ro" {
				return errors.New("mode must be ro, since the file is only read")
			}
		default:
			return fmt.Errorf("unknown parameter %q; there are immutable, busy_timeout, guid and mode", key)
		}
	}
	return nil
}
