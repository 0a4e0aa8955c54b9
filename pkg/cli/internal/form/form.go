// Package form asks a person at a terminal for values, one question at a time.
package form

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"charm.land/huh/v2"
	"charm.land/lipgloss/v2"

	"github.com/oneform-go/oneform/pkg/cli/internal/view"
	"github.com/oneform-go/oneform/pkg/driver"
)

// ErrAborted is returned when the person leaves a question unanswered.
var ErrAborted = errors.New("cancelled, and nothing was changed")

// Asker reads answers from In and shows questions on Out. Both must be terminals.
type Asker struct {
	In, Out *os.File
	// Printer writes to Out.
	Printer *view.Printer
}

// Confirm asks a question that only "y" or "yes" agrees to.
func (a Asker) Confirm(ctx context.Context, question string) (bool, error) {
	_, _ = fmt.Fprint(a.Printer, view.Textf("%s %s [y/N] ", a.Printer.Accent("?"), a.Printer.Bold(question)))
	answers := make(chan string, 1)
	go func() {
		// A terminal hands over one line at a read.
		line := make([]byte, 4096)
		n, _ := a.In.Read(line)
		answers <- string(line[:n])
	}()
	select {
	case <-ctx.Done():
		a.Printer.Blank()
		return false, ctx.Err()
	case answer := <-answers:
		if !strings.HasSuffix(answer, "\n") {
			a.Printer.Blank()
			return false, nil
		}
		answer = strings.ToLower(strings.TrimSpace(answer))
		return answer == "y" || answer == "yes", nil
	}
}

// Deployment asks for one of a driver's deployments, and returns its identifier.
func (a Asker) Deployment(ctx context.Context, deployments []driver.DeploymentBody) (string, error) {
	options := make([]huh.Option[string], len(deployments))
	for i, d := range deployments {
		options[i] = huh.NewOption(view.OneLine(d.Inventory+": "+d.Name), d.Inventory)
	}
	var chosen string
	if err := a.run(ctx, huh.NewSelect[string]().Title("deployment").Options(options...).Value(&chosen)); err != nil {
		return "", err
	}
	a.answered("deployment", chosen)
	return chosen, nil
}

// answered leaves a line behind, since a field vanishes once it is filled in.
func (a Asker) answered(name, answer string) {
	a.Printer.Linef("%s %s %s", a.Printer.Good("✓"), a.Printer.Bold(name), a.Printer.Accent(answer))
}

// theme keeps to the terminal's own palette, so it reads on any background.
func (a Asker) theme(dark bool) *huh.Styles {
	styles := huh.ThemeBase(dark)
	faint := lipgloss.NewStyle().Faint(true)
	field := &styles.Focused
	field.Title = field.Title.Bold(true)
	field.Description, field.TextInput.Placeholder = faint, faint
	field.ErrorMessage = lipgloss.NewStyle().SetString("✗")
	field.FocusedButton = lipgloss.NewStyle().Padding(0, 2).MarginRight(1).Reverse(true)
	field.BlurredButton = lipgloss.NewStyle().Padding(0, 2).MarginRight(1)
	styles.Help.ShortKey, styles.Help.ShortDesc, styles.Help.ShortSeparator = lipgloss.NewStyle(), faint, faint
	if a.Printer.HasColor() {
		field.Base = field.Base.BorderForeground(lipgloss.Cyan)
		field.SelectedOption = field.SelectedOption.Foreground(lipgloss.Cyan)
		field.ErrorIndicator = field.ErrorIndicator.Foreground(lipgloss.Red)
		field.ErrorMessage = field.ErrorMessage.Foreground(lipgloss.Red)
	}
	return styles
}
