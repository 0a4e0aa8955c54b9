package provision

import "time"

// Kind names an operation after its command.
type Kind string

// The operations.
const (
	Create      Kind = "create"
	Update      Kind = "update"
	Upgrade     Kind = "upgrade"
	AddHost     Kind = "add-host"
	DelHost     Kind = "del-host"
	Configure   Kind = "configure"
	Deprovision Kind = "deprovision"
)

// Step is where an operation goes on from.
type Step string

// The steps. An apply that did not finish goes on from StepPlan, since its plan is spent.
const (
	StepPlan      Step = "plan"
	StepRegister  Step = "register"
	StepConfigure Step = "configure"
)

// Operation is the recorded intent of a change, complete enough for another
// process to finish it.
//
// Until it is committed it has touched nothing, and Abandon can undo it. The
// commit stores its driver, inputs and renumbered state in one transaction, just
// before the apply.
type Operation struct {
	Kind      Kind `json:"kind"`
	Step      Step `json:"step"`
	Committed bool `json:"committed,omitempty"`
	// Proposed replaces the record's Spec at the commit.
	Proposed *Spec `json:"proposed,omitempty"`
	// Before is what Abandon returns to. It is nil for a new provision.
	Before *Status `json:"before,omitempty"`

	// Hold stops the operation in WaitingApproval once it has a plan.
	Hold bool `json:"hold,omitempty"`
	// Remove names, by instance id, the hosts that may be destroyed.
	Remove []string `json:"remove,omitempty"`
	// KeepOrder says that the hosts come from a list, so survivors shift down in order.
	KeepOrder bool `json:"keep_order,omitempty"`
	// Replace names the other hosts whose loss was accepted with the committed plan.
	Replace []string `json:"replace,omitempty"`
	// AllowReplace and Force are those of a plan that waits for approval. They are
	// never kept otherwise, so a later command cannot inherit them.
	AllowReplace  bool `json:"allow_replace,omitempty"`
	Force         bool `json:"force,omitempty"`
	SkipConfigure bool `json:"skip_configure,omitempty"`
	// Limit is an Ansible pattern for the hosts to configure.
	Limit string `json:"limit,omitempty"`
	// ForgetHostKeys trusts whatever keys the configured hosts show next.
	ForgetHostKeys bool `json:"forget_host_keys,omitempty"`
	// Partial lets an incremental driver configure only the hosts that need it.
	Partial bool `json:"partial,omitempty"`

	// Plan describes the saved plan.
	Plan *Plan `json:"plan,omitempty"`
	// Scope is the resources that a scaling concerns. A retry keeps to them.
	Scope []string `json:"scope,omitempty"`
	// Unfinished is the Scope of a scaling that this update takes over from.
	Unfinished []string `json:"unfinished,omitempty"`
	// Joined names, by instance id, the hosts that the apply added.
	Joined []string `json:"joined,omitempty"`
}

// Scales reports whether the operation adds or removes hosts.
func (o *Operation) Scales() bool {
	return o.Kind == AddHost || o.Kind == DelHost || len(o.Unfinished) > 0
}

// Enter moves the record to a state that the transition table allows.
func (r *Record) Enter(to State, now time.Time) error {
	if err := CheckTransition(r.State, to); err != nil {
		return err
	}
	if r.State != to {
		r.State, r.Since = to, now
	}
	if !IsFailure(to) {
		r.Failure = nil
	}
	return nil
}

// Fail moves the record from its working state to the failure state.
func (r *Record) Fail(failure Failure, now time.Time) {
	failure.Stage = r.State
	r.State, r.Since, r.Failure = Failed(r.State), now, &failure
}

// Begin makes op the record's operation. It takes the place of an uncommitted one.
func (r *Record) Begin(op Operation, proposed *Inputs) {
	r.Abandon()
	before := r.Status
	op.Before = &before
	if before.Operation != nil {
		// Hosts that an unfinished del-host named are still on their way out.
		op.Remove = append(op.Remove, before.Operation.Remove...)
	}
	r.Operation, r.Private.Proposed = &op, proposed
}

// Abandon drops an uncommitted operation and reports whether there was one.
func (r *Record) Abandon() bool {
	op := r.Operation
	if op == nil || op.Committed || op.Before == nil {
		return false
	}
	r.Status = *op.Before
	r.Private.Proposed, r.Private.Binding = nil, ""
	return true
}

// Commit makes what the operation proposes the provision's own.
func (r *Record) Commit() {
	op := r.Operation
	if op.Proposed != nil {
		r.Spec = *op.Proposed
	}
	if r.Private.Proposed != nil {
		r.Private.Inputs = *r.Private.Proposed
	}
	op.Committed, op.Hold, op.Proposed, op.Before = true, false, nil, nil
	r.Private.Proposed, r.Private.Binding = nil, ""
	op.AllowReplace, op.Force = false, false
	r.Applied, r.Renumbered, r.Private.Differences = true, nil, nil
}

// Plan returns the operation's plan with an upgrade's differences, if Private is there to hold them.
func (r *Record) Plan() Plan {
	plan := *r.Operation.Plan
	if r.Private != nil {
		plan.Driver = r.Private.Differences
	}
	return plan
}

// Intended returns what the provision is made from once its operation is committed.
func (r *Record) Intended() (Spec, Inputs) {
	spec, values := r.Spec, r.Private.Inputs
	if r.Operation != nil && r.Operation.Proposed != nil {
		spec = *r.Operation.Proposed
	}
	if r.Private.Proposed != nil {
		values = *r.Private.Proposed
	}
	return spec, values
}
