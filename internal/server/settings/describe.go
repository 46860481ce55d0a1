package settings

import (
	"cmp"

	"pgsmj/internal/engine"
)

// form is how pg_settings shows a value. The zero form is a string's.
type form struct {
	kind         string
	number, unit string   // of an integer, in its base unit
	choices      []string // of an enum
}

// describe returns the rows of pg_settings.
func describe(current, startup *layer) (all []engine.Setting) {
	for _, s := range builtins {
		if s.flags&unlisted != 0 {
			continue
		}
		row := engine.Setting{Name: s.name, Description: s.description, Context: "user", Source: "default"}
		plain := func(text string) string {
			var v value
			if s.parse != nil {
				v, _ = s.parse(s.name, text, &current.effect) // It has accepted this text before.
			}
			row.Kind, row.Unit, row.Choices = cmp.Or(v.form.kind, "string"), v.form.unit, v.form.choices
			return cmp.Or(v.form.number, text)
		}
		row.Value, row.Default, row.Reset = plain(current.get(s).text), plain(s.initial), plain(startup.get(s).text)
		switch {
		case s.parse == nil:
			row.Context = "internal"
		case row.Value != row.Reset:
			row.Source = "session"
		case row.Value != row.Default:
			row.Source = "client"
		}
		all = append(all, row)
	}
	return all
}

func (v value) shownAs(f form) value {
	v.form = f
	return v
}
