package form

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/huh/v2"
	"github.com/charmbracelet/x/ansi"
)

// run shows one field until it is answered, and then erases it.
func (a Asker) run(ctx context.Context, field huh.Field) error {
	form := huh.NewForm(huh.NewGroup(field)).WithTheme(huh.ThemeFunc(a.theme))
	if os.Getenv("TERM") == "dumb" {
		// huh asks in plain lines there.
		err := form.WithInput(a.In).WithOutput(a.Out).Run()
		if ctx.Err() != nil {
			return ErrAborted
		}
		return err
	}
	form.SubmitCmd, form.CancelCmd = tea.Quit, tea.Quit
	s := &screen{form: form}
	_, err := tea.NewProgram(s, tea.WithContext(ctx), tea.WithInput(a.In), tea.WithOutput(a.Out), tea.WithoutSignalHandler()).Run()
	if err == nil && s.breaks > 0 {
		_, _ = fmt.Fprint(a.Printer, "\r", ansi.CursorUp(s.breaks), ansi.EraseScreenBelow)
	}
	if ctx.Err() != nil || errors.Is(err, tea.ErrInterrupted) || err == nil && form.State != huh.StateCompleted {
		return ErrAborted
	}
	return err
}

// screen shows a form in a frame that never shrinks. Bubble Tea leaves lines
// behind when one does, as a form's does once it is answered.
type screen struct {
	form *huh.Form
	// breaks counts the line breaks of the tallest frame so far.
	breaks int
}

func (s *screen) Init() tea.Cmd { return s.form.Init() }

func (s *screen) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	_, cmd := s.form.Update(msg)
	return s, cmd
}

func (s *screen) View() tea.View {
	frame := s.form.View()
	breaks := strings.Count(frame, "\n")
	s.breaks = max(s.breaks, breaks)
	return tea.NewView(frame + strings.Repeat("\n ", s.breaks-breaks))
}
