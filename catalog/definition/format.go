package definition

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"pgsmj/internal/base/value/collate"
)

// Version is the newest format that this release reads, and the one that it writes.
//
// A file is one JSON object:
//
//	{"version": 3, "sha256": "…", "definitions": {"schemas": […], "servers": […], "relations": […]}}
//
// The checksum is of the bytes of the last member's value, exactly as they stand in the file. The version keeps its place
// for ever, so that any release can tell a newer file from a damaged one.
//
// The format grows only by optional members, as version 2 did for materialized views, and version 3 for users' rights. No member is
// ever renamed or given another meaning, so one decoder reads every version. Each addition raises Version, or an older
// release would drop what it did not know; and each version has a file in testdata.
const Version = 3

type document struct {
	Collation *storedCollation    `json:"default_collation,omitempty"`
	Schemas   []*Schema           `json:"schemas,omitempty"`
	Servers   []*Server           `json:"servers,omitempty"`
	Relations []*Relation         `json:"relations,omitempty"`
	Creators  map[string][]string `json:"creators,omitempty"`
}

type storedCollation struct {
	Provider string `json:"provider"` // pg_collation's letter
	Locale   string `json:"locale"`
	Ctype    string `json:"ctype,omitempty"`
	Rules    string `json:"rules,omitempty"`

	Fingerprint collate.Fingerprint `json:"fingerprint,omitempty"`
}

func checksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func encode(s *Set) ([]byte, error) {
	d := document{Schemas: byName(s.Schemas), Servers: s.SortedServers(), Relations: s.SortedRelations(), Creators: s.Creators}
	if c := s.Collation; c != nil {
		d.Collation = &storedCollation{string(rune(c.Provider)), c.Locale, c.Ctype, c.Rules, c.Fingerprint}
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	if err := encoder.Encode(d); err != nil {
		return nil, err
	}
	body := bytes.TrimSpace(text.Bytes())
	return fmt.Appendf(nil, `{"version": %d, "sha256": "%s", "definitions": %s}`+"\n", Version, checksum(body), body), nil
}

// decode reads a file. Its errors complete the sentence "The file …", and quote none of it, since it holds passwords.
func decode(data []byte) (*Set, error) {
	var header struct{ Version int }
	if json.Unmarshal(data, &header) != nil || header.Version < 1 {
		return nil, damaged("it is not a JSON object with a version")
	}
	if header.Version > Version {
		return nil, fmt.Errorf("has format version %d, and this pgsmj reads up to %d; use a newer pgsmj", header.Version, Version)
	}
	var envelope struct {
		SHA256      string
		Definitions json.RawMessage
	}
	if json.Unmarshal(data, &envelope) != nil || envelope.SHA256 != checksum(envelope.Definitions) {
		return nil, damaged("its checksum does not match")
	}
	var d document
	decoder := json.NewDecoder(bytes.NewReader(envelope.Definitions))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&d) != nil {
		return nil, damaged("its contents are not those of its version")
	}
	s := d.set()
	if s == nil {
		return nil, damaged("a definition is incomplete or repeated")
	}
	if header.Version < 3 {
		s.recordInputs()
	}
	return s, nil
}

func damaged(symptom string) error {
	return errors.New("is damaged: " + symptom + "; restore it from a backup, or move it away to start afresh")
}

// set returns the document's definitions, or nil if they are not whole.
func (d *document) set() *Set {
	s := NewSet()
	maps.Copy(s.Creators, d.Creators)
	if c := d.Collation; c != nil {
		if len(c.Provider) != 1 {
			return nil
		}
		spec := collate.Spec{Provider: collate.Provider(c.Provider[0]), Locale: c.Locale, Ctype: c.Ctype, Rules: c.Rules}
		s.Collation = &Collation{spec, c.Fingerprint}
	}
	for _, schema := range d.Schemas {
		if schema == nil || s.Schemas[schema.Name] != nil {
			return nil
		}
		s.Schemas[schema.Name] = schema
	}
	for _, server := range d.Servers {
		if server == nil || server.Name == "" || s.Servers[server.Name] != nil {
			return nil
		}
		s.Servers[server.Name] = server
	}
	for _, r := range d.Relations {
		if r == nil || (r.View == nil) == (r.Import == nil) || r.Stored != nil && r.View == nil || s.Relations[r.Key] != nil {
			return nil
		}
		s.Relations[r.Key] = r
	}
	return s
}
