package lifecycle

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/store"
	"github.com/oneform-go/oneform/pkg/internal/supervisor"
)

// maxNote bounds a history entry, in characters. The log has the whole text.
const maxNote = 200

// write is something stored in a checkpoint's transaction, before the record.
type write func(*store.Tx) error

// enter moves to a state and checkpoints it.
func (r *run) enter(ctx context.Context, state provision.State, also ...write) error {
	if err := r.record.Enter(state, time.Now()); err != nil {
		return err
	}
	return r.checkpoint(ctx, also...)
}

// checkpoint stores the record, and all else that is given, or nothing.
func (r *run) checkpoint(ctx context.Context, also ...write) error {
	return r.checkpointThrough(ctx, r.keeper.Write, also)
}

func (r *run) checkpointThrough(ctx context.Context, through func(context.Context, func(*store.Tx) error) error, also []write) error {
	err := through(ctx, func(tx *store.Tx) error {
		for _, w := range also {
			if err := w(tx); err != nil {
				return err
			}
		}
		return tx.SaveProvision(r.record)
	})
	if err != nil {
		return err
	}
	if r.announced != r.record.State {
		r.announced = r.record.State
		r.emit(provision.Event{Kind: provision.EventStage, Level: provision.LevelInfo, Message: string(r.record.State)})
	}
	r.show(r.finish(provision.Event{Kind: provision.EventCheckpoint, Level: provision.LevelDebug, Message: "Stored " + string(r.record.State)}))
	return nil
}

// note is a line of the history.
func (r *run) note(action, format string, args ...any) write {
	text := []rune(strings.Join(strings.Fields(r.redactor.Text(fmt.Sprintf(format, args...))), " "))
	if len(text) > maxNote {
		text = append(text[:maxNote], '…')
	}
	entry := provision.Entry{Action: action, Description: string(text), Time: time.Now().Unix(), By: r.actor}
	return func(tx *store.Tx) error { return tx.AddHistory(r.id, entry) }
}

func (r *run) blob(kind store.Blob, data []byte) write {
	return func(tx *store.Tx) error { return tx.PutBlob(r.id, kind, data) }
}

func (r *run) log(level, format string, args ...any) {
	r.emit(provision.Event{Kind: provision.EventMessage, Level: level, Message: fmt.Sprintf(format, args...)})
}

// emit redacts an event, logs it and shows it.
func (r *run) emit(event provision.Event) {
	event = r.finish(event)
	r.keeper.Log(event)
	r.show(event)
}

func (r *run) finish(event provision.Event) provision.Event {
	return supervisor.Finish(event, r.id, r.record.State, r.redactor)
}

func (r *run) show(event provision.Event) {
	if r.opts.Events != nil {
		r.showing.Lock()
		defer r.showing.Unlock()
		r.opts.Events(event)
	}
}
