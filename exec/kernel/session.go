package kernel

import (
	"context"
	"math"
	"runtime"
	"time"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// Session is what the functions that describe the session answer with.
type Session struct {
	User, Database string
	Schema         string // the first of the search path; empty if there is none
	StatementStart int64
	Setting        func(name string) (value string, ok bool)
	SetConfig      func(name string, inputs []string, local bool) (value string, err error)
	Backend        Backend
}

func init() {
	register(sessionText(func(s *Session) string { return s.User }), "current_user()", "session_user()")
	register(sessionText(func(s *Session) string { return s.Database }), "current_database()")
	register(sessionText(func(s *Session) string { return s.Schema }), "current_schema()")
	register(sessionText(clientEncoding), "pg_client_encoding()")
	register(sessionText(versionText), "version()")
	register(nullary(func(site *Site) int64 { return site.Session.StatementStart }), "statement_timestamp()")
	register(currentSetting, "current_setting(text)", "current_setting(text,bool)")
	register(setConfig, "set_config(text,text,bool)")
	register(unaryAt(sleep), "pg_sleep(float8)")
}

func clientEncoding(s *Session) string {
	name, _ := s.Setting("client_encoding")
	return name
}

func versionText(s *Session) string {
	version, _ := s.Setting("server_version")
	return "PostgreSQL " + version + " (pgsmj) on " + runtime.GOARCH + "-" + runtime.GOOS
}

// sessionText lifts a function whose empty result stands for NULL.
func sessionText(get func(*Session) string) Factory {
	return func(site *Site) (Kernel, error) {
		return func(_ []*value.Vector, out *value.Vector, rows []int32) error {
			text := []byte(get(&site.Session))
			for _, row := range rows {
				out.Bytes[row], out.Nulls[row] = text, len(text) == 0
			}
			return nil
		}, nil
	}
}

func currentSetting(site *Site) (Kernel, error) {
	return eachRow(func(args []*value.Vector, out *value.Vector, row int32) error {
		name := string(args[0].Bytes[row])
		text, found := site.Session.Setting(name)
		if !found && (len(args) == 1 || args[1].Ints[row] == 0) {
			return pgerr.New(pgerr.UndefinedObject, `unrecognized configuration parameter "%s"`, name)
		}
		out.Bytes[row], out.Nulls[row] = []byte(text), !found
		return nil
	}), nil
}

// setConfig resets the setting if it is given a NULL value.
func setConfig(site *Site) (Kernel, error) {
	return func(args []*value.Vector, out *value.Vector, rows []int32) error {
		name, input, local := args[0], args[1], args[2]
		for _, row := range rows {
			if name.Nulls[row] {
				return pgerr.New(pgerr.NullValueNotAllowed, "SET requires parameter name")
			}
			var inputs []string
			if !input.Nulls[row] {
				inputs = []string{string(input.Bytes[row])}
			}
			text, err := site.Session.SetConfig(string(name.Bytes[row]), inputs, !local.Nulls[row] && local.Ints[row] != 0)
			if err != nil {
				return err
			}
			out.Bytes[row] = []byte(text)
		}
		return nil
	}, nil
}

func sleep(site *Site, seconds float64) ([]byte, error) {
	if !(seconds > 0) {
		return nil, nil
	}
	select {
	case <-time.After(time.Duration(min(seconds, math.MaxInt32) * float64(time.Second))):
		return nil, nil
	case <-site.Done:
		return nil, context.Canceled
	}
}
