package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// configFile is a TOML file being read. It uses the library's parser and not its decoder, which forgets lines.
type configFile struct {
	path   string
	parser unstable.Parser
	values map[string][]given
}

// readConfigFile returns the values of each key. It checks the keys, and leaves the values to their settings.
func readConfigFile(path string) (map[string][]given, error) {
	content, err := os.ReadFile(path)
	if err == nil {
		content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the config file: %w", err)
	}
	f := &configFile{path: path, values: map[string][]given{}}
	f.parser.Reset(content)
	for f.parser.NextExpression() {
		if err := f.add(f.parser.Expression()); err != nil {
			return nil, err
		}
	}
	if err := f.parser.Error(); err != nil {
		return nil, f.syntaxError(err)
	}
	return f.values, nil
}

func (f *configFile) add(expression *unstable.Node) error {
	var parts []string
	var place string
	for key := expression.Key(); key.Next(); {
		parts, place = append(parts, string(key.Node().Data)), f.place(key.Node().Raw)
	}
	key := strings.Join(parts, ".")
	s, known := settingCalled(key)
	_, seen := f.values[key]
	switch {
	case expression.Kind != unstable.KeyValue:
		return fmt.Errorf(`%s: the file has no [sections]; sources are a list, as in source = ["crm=URL", "billing=URL"]`, place)
	case !known:
		return fmt.Errorf("%s: %w", place, unknownKey(key))
	case seen:
		return fmt.Errorf("%s: %s: the key is set twice", place, key)
	}

	f.values[key] = nil
	value := expression.Value()
	if value.Kind != unstable.Array || !s.repeatable {
		return f.addValue(key, place, value)
	}
	for items := value.Children(); items.Next(); {
		if err := f.addValue(key, place, items.Node()); err != nil {
			return err
		}
	}
	return nil
}

func (f *configFile) addValue(key, keyPlace string, value *unstable.Node) error {
	if value.Kind != unstable.String && value.Kind != unstable.Integer && value.Kind != unstable.Bool {
		return fmt.Errorf("%s: %s: the value must be a string in quotes, a whole number, true or false", keyPlace, key)
	}
	place := keyPlace
	if value.Raw.Length > 0 { // The parser gives a boolean no place.
		place = f.place(value.Raw)
	}
	f.values[key] = append(f.values[key], given{string(value.Data), place + ": " + key})
	return nil
}

func (f *configFile) place(at unstable.Range) string {
	return fmt.Sprintf("%s, line %d", f.path, f.parser.Shape(at).Start.Line)
}

func settingCalled(name string) (setting, bool) {
	i := slices.IndexFunc(settings, func(s setting) bool { return s.name == name })
	if i < 0 {
		return setting{}, false
	}
	return settings[i], true
}

func unknownKey(key string) error {
	problem := "unknown key"
	if plainWord.MatchString(key) {
		problem = fmt.Sprintf("unknown key %q", key)
	}
	var names []string
	for _, s := range settings {
		names = append(names, s.name)
	}
	return fmt.Errorf("%s; the keys are %s", problem, strings.Join(names, ", "))
}

// syntaxError points at the mistake. It leaves out the parser's message, which quotes the text there.
func (f *configFile) syntaxError(err error) error {
	content := f.parser.Data()
	offset := len(content)
	if mistake, ok := errors.AsType[*unstable.ParserError](err); ok && len(mistake.Highlight) > 0 {
		offset = int(f.parser.Range(mistake.Highlight).Offset)
	}
	start := bytes.LastIndexByte(content[:offset], '\n') + 1
	line, _, _ := bytes.Cut(content[start:], []byte("\n"))

	place := f.place(unstable.Range{Offset: uint32(start)})
	key, _, _ := bytes.Cut(line, []byte("="))
	if s, known := settingCalled(string(bytes.TrimSpace(key))); known {
		place += ": " + s.name
	}
	if !utf8.Valid(line) || bytes.ContainsRune(line, 0) {
		return fmt.Errorf("%s: the text is not valid UTF-8; save the file in that encoding", place)
	}
	return fmt.Errorf(`%s: invalid TOML at column %d; write key = "value", or key = 'value' if it holds a backslash`,
		place, utf8.RuneCount(content[start:offset])+1)
}
