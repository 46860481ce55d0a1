package definition

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"pgsmj/internal/base/pgerr"
)

// Action is what a statement does to an option.
type Action uint8

const (
	AddOption Action = iota
	SetOption
	DropOption
)

// OptionChange is one element of an OPTIONS clause.
type OptionChange struct {
	Action Action
	Option
}

// optionKind says how an option is checked. All but connection options tune an extension, and have no effect here.
type optionKind uint8

const (
	connectionOption  optionKind = iota + 1 // its value is not looked at until it connects
	localFileOption                         // it would let any client use the files of pgsmj's host
	unsupportedOption                       // it is not safe to go without
	textOption
	booleanOption
	costOption
	sizeOption
	samplingOption
)

type optionTable map[string]optionKind

func newOptionTable(names map[optionKind]string) optionTable {
	table := optionTable{}
	for kind, list := range names {
		for _, name := range strings.Fields(list) {
			table[name] = kind
		}
	}
	return table
}

// change returns some options as the changes leave them. Its errors quote no value of a connection option.
func (t optionTable) change(options []Option, changes []OptionChange) ([]Option, error) {
	options = slices.Clone(options)
	for _, c := range changes {
		switch at := slices.IndexFunc(options, func(o Option) bool { return o.Name == c.Name }); {
		case c.Action == AddOption && at >= 0:
			return nil, pgerr.New(pgerr.DuplicateObject, `option "%s" provided more than once`, c.Name)
		case c.Action == AddOption:
			options = append(options, c.Option)
		case at < 0:
			return nil, pgerr.New(pgerr.UndefinedObject, `option "%s" not found`, c.Name)
		case c.Action == SetOption:
			options[at] = c.Option
		default:
			options = slices.Delete(options, at, at+1)
		}
	}
	for _, o := range options {
		if err := t.check(o); err != nil {
			return nil, err
		}
	}
	return options, nil
}

func (t optionTable) check(o Option) error {
	word := strings.ToLower(o.Value)
	switch kind := t[o.Name]; kind {
	case connectionOption, textOption:
	case localFileOption:
		return pgerr.New(pgerr.InsufficientPrivilege, `option "%s" cannot be set in SQL`, o.Name).
			WithDetail("It concerns a file on pgsmj's host.").WithHint("Give this source to pgsmj with --source.")
	case unsupportedOption:
		return pgerr.Unsupported(`the option "%s"`, o.Name)
	case booleanOption:
		if !slices.Contains([]string{"true", "false", "on", "off"}, word) {
			return pgerr.New(pgerr.SyntaxError, "%s requires a Boolean value", o.Name)
		}
	case samplingOption:
		if !slices.Contains([]string{"off", "auto", "random", "system", "bernoulli"}, o.Value) {
			return pgerr.New(pgerr.InvalidParameterValue, `invalid value for string option "%s": %s`, o.Name, o.Value)
		}
	case costOption, sizeOption:
		return checkNumber(o, kind)
	default:
		valid := slices.DeleteFunc(slices.Sorted(maps.Keys(t)), func(name string) bool {
			return t[name] == localFileOption || t[name] == unsupportedOption
		})
		invalid := pgerr.New(pgerr.FDWInvalidOptionName, `invalid option "%s"`, o.Name)
		if len(valid) == 0 {
			return invalid.WithHint("There are no valid options in this context.")
		}
		return invalid.WithHint("Valid options in this context are: %s", strings.Join(valid, ", "))
	}
	return nil
}

func checkNumber(o Option, kind optionKind) error {
	const code = pgerr.InvalidParameterValue
	number, err := strconv.ParseFloat(strings.TrimSpace(o.Value), 64)
	switch invalid := err != nil || math.IsNaN(number); {
	case kind == costOption && invalid:
		return pgerr.New(code, `invalid value for floating point option "%s": %s`, o.Name, o.Value)
	case kind == costOption && number < 0:
		return pgerr.New(code, `"%s" must be a floating point value greater than or equal to zero`, o.Name)
	case kind == sizeOption && (invalid || math.Abs(number) > math.MaxInt32):
		return pgerr.New(code, `invalid value for integer option "%s": %s`, o.Name, o.Value)
	case kind == sizeOption && math.RoundToEven(number) <= 0:
		return pgerr.New(code, `"%s" must be an integer value greater than zero`, o.Name)
	}
	return nil
}
