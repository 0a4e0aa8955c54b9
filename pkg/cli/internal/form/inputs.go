package form

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"charm.land/huh/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/oneform-go/oneform/pkg/cli/internal/given"
	"github.com/oneform-go/oneform/pkg/cli/internal/view"
	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/inputs"
)

// listRows is how many choices show before a list scrolls.
const listRows = 12

// Inputs asks for what set lacks and adds the answers to it: the mandatory
// inputs, or with all, every one. If set already has a bad value it asks
// nothing, since the answers would be lost to the error that follows.
func (a Asker) Inputs(ctx context.Context, schema inputs.Schema, set *given.Set, all bool) error {
	known, _ := schema.Resolve(set.Values())
	for _, v := range set.Values() {
		in, _ := schema.Lookup(v.Name)
		if _, good := known[v.Name]; !good && groupedBy(in) == "" {
			return nil
		}
	}
	for _, in := range order(schema) {
		_, good := known[in.Name]
		// A default may belong to another group than the one that was chosen.
		needed := in.Mandatory || !good && groupedBy(in) != ""
		if set.Has(in.Name) || in.Name == given.Tags && in.Mandatory || !needed && !all {
			continue
		}
		q := question{Input: in, schema: schema, set: set, needed: needed}
		if err := a.ask(ctx, q, in.Choices(known)); err != nil {
			return err
		}
		known, _ = schema.Resolve(set.Values())
	}
	return nil
}

func groupedBy(in inputs.Input) string {
	if in.Match == nil {
		return ""
	}
	return in.Match.GroupedBy
}

// order keeps the schema's, but puts an input after the one that groups its choices.
func order(schema inputs.Schema) inputs.Schema {
	var ordered inputs.Schema
	seen := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		if in, ok := schema.Lookup(name); ok && !seen[name] {
			seen[name] = true
			visit(groupedBy(in))
			ordered = append(ordered, in)
		}
	}
	for _, in := range schema {
		visit(in.Name)
	}
	return ordered
}

type question struct {
	inputs.Input
	schema inputs.Schema
	set    *given.Set
	// needed is false when the default will do.
	needed bool
}

// check says what is wrong with an answer, given the answers before it.
func (q question) check(answer inputs.Value) error {
	if _, is, err := given.AsReference(answer); is {
		return err
	}
	known, after := q.schema.Resolve(append(q.set.Values(), answer))
	if _, good := known[q.Name]; good {
		return nil
	}
	_, before := q.schema.Resolve(q.set.Values())
	for _, d := range after {
		if d.Severity == diag.Error && !slices.Contains(before, d) {
			return errors.New(view.OneLine(d.At("", 0).Error()))
		}
	}
	return errors.New("this value is not allowed")
}

func (q question) isList() bool {
	return strings.HasPrefix(q.Type, "list") || strings.HasPrefix(q.Type, "set")
}

// defaultText is the default as a person would type it.
func (q question) defaultText() string {
	var text string
	if json.Unmarshal(q.Default, &text) == nil {
		return text
	}
	return string(q.Default)
}

func (a Asker) ask(ctx context.Context, q question, choices []string) error {
	var (
		field huh.Field
		// answer gives the value to add, or nil to keep the default, and how to show it.
		answer func() (*inputs.Value, string)
	)
	switch {
	case q.Sensitive:
		field, answer = q.textField()
	case len(choices) > 0 && q.isList():
		field, answer = q.listField(choices)
	case len(choices) > 0:
		field, answer = q.choiceField(choices)
	case q.Type == "bool" && (q.needed || q.defaultText() != ""):
		field, answer = q.switchField()
	default:
		field, answer = q.textField()
	}
	if err := a.run(ctx, field); err != nil {
		return err
	}
	value, shown := answer()
	a.answered(q.Name, shown)
	if value == nil {
		return nil
	}
	return q.set.Add(*value)
}

func (q question) textField() (huh.Field, func() (*inputs.Value, string)) {
	var text string
	field := huh.NewInput().Title(view.OneLine(q.Name)).Value(&text)
	notes := []string{view.Prose(q.Description)}
	switch {
	case q.Sensitive:
		field.EchoMode(huh.EchoModePassword)
		notes = append(notes, `Hidden, one line. For a file's contents, type {"from_file": "PATH"}.`)
	case q.isList():
		notes = append(notes, `A list, as a,b or ["a", "b"].`)
	case strings.HasPrefix(q.Type, "map") || strings.HasPrefix(q.Type, "object"):
		notes = append(notes, `As {key = "value"}: `+view.Prose(q.Type))
	}
	fallback := "(default)"
	if !q.needed {
		if !q.Sensitive {
			fallback = cmp.Or(view.OneLine(q.defaultText()), fallback)
		}
		field.Placeholder(fallback)
	}
	field.Description(strings.TrimSpace(strings.Join(notes, "\n"))).Validate(func(text string) error {
		switch {
		case strings.Contains(text, "-----BEGIN "):
			return errors.New(`a pasted key loses its line breaks here: type {"from_file": "PATH"}`)
		case text != "":
			return q.check(inputs.Text(q.Name, text))
		case q.needed:
			return errors.New("a value is required")
		}
		return nil
	})
	return field, func() (*inputs.Value, string) {
		switch {
		case text == "":
			return nil, fallback
		case q.Sensitive:
			return new(inputs.Text(q.Name, text)), "(hidden)"
		}
		return new(inputs.Text(q.Name, text)), text
	}
}

func options(choices []string) []huh.Option[string] {
	list := make([]huh.Option[string], len(choices))
	for i, choice := range choices {
		list[i] = huh.NewOption(view.OneLine(choice), choice)
	}
	return list
}

func (q question) choiceField(choices []string) (huh.Field, func() (*inputs.Value, string)) {
	const keep = "\x00default"
	chosen, list := q.defaultText(), options(choices)
	if !q.needed && !slices.Contains(choices, chosen) {
		chosen, list = keep, slices.Insert(list, 0, huh.NewOption("(default)", keep))
	}
	field := huh.NewSelect[string]().Title(view.OneLine(q.Name)).Description(view.Prose(q.Description)).
		Options(list...).Value(&chosen).
		Validate(func(choice string) error {
			if choice == keep {
				return nil
			}
			return q.check(inputs.Text(q.Name, choice))
		})
	return field, func() (*inputs.Value, string) {
		if chosen == keep {
			return nil, "(default)"
		}
		return new(inputs.Text(q.Name, chosen)), chosen
	}
}

func (q question) listField(choices []string) (huh.Field, func() (*inputs.Value, string)) {
	var chosen []string
	var defaults []json.RawMessage
	if json.Unmarshal(q.Default, &defaults) == nil {
		for _, raw := range defaults {
			chosen = append(chosen, question{Input: inputs.Input{Default: raw}}.defaultText())
		}
	}
	asValue := func(list []string) inputs.Value {
		raw, _ := json.Marshal(append([]string{}, list...)) // Strings always marshal.
		return inputs.JSON(q.Name, raw)
	}
	// Left to itself, the field takes the rows of its title and description from the options.
	description := ansi.Wordwrap(view.Prose(q.Description), 70, "")
	height := min(len(choices), listRows) + 1 + lipgloss.Height(description)
	field := huh.NewMultiSelect[string]().Title(view.OneLine(q.Name)).Description(description).
		Options(options(choices)...).Value(&chosen).Height(height).
		Validate(func(list []string) error { return q.check(asValue(list)) })
	return field, func() (*inputs.Value, string) {
		return new(asValue(chosen)), cmp.Or(strings.Join(chosen, ", "), "(none)")
	}
}

func (q question) switchField() (huh.Field, func() (*inputs.Value, string)) {
	on := q.defaultText() == "true"
	field := huh.NewConfirm().Title(view.OneLine(q.Name)).Description(view.Prose(q.Description)).
		WithButtonAlignment(lipgloss.Left).Value(&on).
		Validate(func(on bool) error { return q.check(inputs.Text(q.Name, strconv.FormatBool(on))) })
	return field, func() (*inputs.Value, string) {
		return new(inputs.Text(q.Name, strconv.FormatBool(on))), strconv.FormatBool(on)
	}
}
