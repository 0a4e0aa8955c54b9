package view

import (
	"strings"
	"sync"
	"time"

	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/oneform"
)

// Event prints one event as plain lines, with its time and stage.
func (p *Printer) Event(e oneform.Event) { p.event(e, time.TimeOnly) }

// LogEntry is Event with the date.
func (p *Printer) LogEntry(e oneform.Event) { p.event(e, time.DateTime) }

func (p *Printer) event(e oneform.Event, layout string) {
	prefix := Textf("%s %s", p.Faint(e.Time.Local().Format(layout)), p.Accent("["+string(e.Stage)+"]"))
	if e.Kind == provision.EventStage && e.Message == string(e.Stage) {
		e.Message = stageTitle(e.Stage)
	}
	switch e.Level {
	case provision.LevelWarning:
		prefix = Textf("%s %s", prefix, p.Caution("warning:"))
	case provision.LevelError:
		prefix = Textf("%s %s", prefix, p.Bad("error:"))
	}
	first, rest, more := strings.Cut(strings.TrimSpace(e.Message), "\n")
	p.Linef("%s %s", prefix, first)
	if more {
		p.Block("    ", rest)
	}
}

// Progress shows a run's events as they come: in a block that is redrawn on a
// terminal, and as plain lines elsewhere. It is safe for concurrent use.
type Progress struct {
	p *Printer

	mu    sync.Mutex
	stage oneform.State
	live  *live // nil unless the stream is a terminal that can redraw
	stop  chan struct{}
}

// Progress starts showing a run. The caller must call Close.
func (p *Printer) Progress() *Progress {
	progress := &Progress{p: p, stop: make(chan struct{})}
	if p.IsTerminal() && !p.dumb {
		progress.live = &live{p: p}
		go progress.animate()
	}
	return progress
}

func (g *Progress) animate() {
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-g.stop:
			return
		case <-ticker.C:
			g.mu.Lock()
			if g.live != nil {
				g.live.draw(time.Now())
			}
			g.mu.Unlock()
		}
	}
}

// Event takes the next event of the run.
func (g *Progress) Event(e oneform.Event) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if e.Kind == provision.EventStage && provision.IsWorking(e.Stage) {
		g.stage = e.Stage
	}
	switch {
	case e.Level == provision.LevelDebug && e.Kind != provision.EventStage:
	case g.live != nil:
		g.live.event(e, time.Now())
	case e.Level != provision.LevelDebug:
		g.p.Event(e)
	}
}

// Stage returns the last stage that the run worked in, or "" if it never began.
func (g *Progress) Stage() oneform.State {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.stage
}

// Pause ends the current stage's block, so that the terminal is free for a
// question. Drawing goes on with the next stage.
func (g *Progress) Pause() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.live != nil {
		g.live.finish(true, time.Now())
	}
}

// Notice prints a line that stays, above the block.
func (g *Progress) Notice(text string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.live != nil {
		g.live.erase()
	}
	g.p.Linef("%s %s", g.p.Caution("!"), text)
}

// Close ends the display, and marks an unfinished stage as ok or failed. Call it once.
func (g *Progress) Close(ok bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	close(g.stop)
	if g.live != nil {
		g.live.finish(ok, time.Now())
		g.live = nil
	}
}
