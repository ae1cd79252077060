package leader

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"convene/contracts"
	"convene/leader/backlog"
	"convene/leader/config"
	"convene/logs"
	"convene/worker/workspace"
)

// DefaultFlow runs when the user names none.
const DefaultFlow = "leader-worker"

// Request is what the user asks of a new run. Most fields are the flags of `convene run` with the same names.
type Request struct {
	Task, Flow, Name             string
	Base, Against, Branch        string
	Continue                     string // the parent run
	Apply, ReadOnly, Plan, Cache bool
	Attachments                  Attachments
	// NeedsTask refuses a run that has nothing to go by: no task, no list and no work to review.
	NeedsTask bool
	// Queue, if set, has the items of a list done, each by Flow.
	Queue *Queue
	// From is where the task came from, for the bindings.
	From    map[string]string
	Cluster *contracts.Cluster
	// SameBaseAs is another run whose base this one shares.
	SameBaseAs *contracts.RunSpec
	Flags      contracts.Flags

	// byHand is set for the follow-up that `open` makes.
	byHand *followUpByHand
}

// Start records a new run, and returns its first execution.
func (p *Project) Start(request Request) (*Execution, error) {
	prepared, err := p.Prepare(request)
	if err != nil {
		return nil, err
	}
	return prepared.Start()
}

// PreparedRun is a new run that has been worked out but not recorded. The caller starts or closes it.
type PreparedRun struct {
	project  *Project
	settings *settings
	// list is nil unless the flow has a backlog.
	list *backlog.List
	// inherited are the events that a redo begins with.
	inherited []contracts.Event
}

// Prepare is the first half of Start: it chooses the flow, the base and the name of a new run, and starts nothing.
func (p *Project) Prepare(request Request) (*PreparedRun, error) {
	cfg, err := loadConfig(p.checkout, request.Flags, nil)
	if err != nil {
		return nil, err
	}
	spec := contracts.RunSpec{
		Version:   contracts.JournalVersion,
		Task:      request.Task,
		Agents:    cfg.AgentSpecs(),
		Folder:    p.checkout.Folder,
		Apply:     request.Apply,
		ReadOnly:  request.ReadOnly,
		PausePlan: request.Plan,
		Cache:     request.Cache,
		Cluster:   request.Cluster,
	}
	spec.FlowName, spec.Flow, err = request.chooseFlow(cfg)
	if err != nil {
		return nil, err
	}
	if err := request.shapeBacklog(&spec); err != nil {
		return nil, err
	}
	if err := request.validate(p.checkout, spec); err != nil {
		return nil, err
	}
	repo, err := openRepo(p.checkout)
	if err != nil {
		return nil, err
	}
	prepared, err := p.prepareIn(repo, request, cfg, spec)
	if err != nil {
		repo.Close()
	}
	return prepared, err
}

// prepareIn is the part of Prepare that needs git.
func (p *Project) prepareIn(
	repo *workspace.Repo, request Request, cfg *config.Config, spec contracts.RunSpec,
) (*PreparedRun, error) {
	if err := chooseBase(repo, request, cfg, &spec); err != nil {
		return nil, err
	}
	if request.byHand != nil {
		spec.Parent.Opened = &request.byHand.conversation
	}
	attachments := request.Attachments
	if spec.Parent != nil {
		var err error
		attachments, err = attachments.after(logs.RunDir(repo.RecordsPath(), spec.Parent.Run))
		if err != nil {
			return nil, err
		}
	}
	spec.Attachments = attachments.files
	s := newSettings(repo, cfg, spec, request.Flags, attachments.contents)
	s.execution.OnlyOpens = request.byHand != nil
	list, err := s.readBacklog(request)
	if err != nil {
		return nil, err
	}
	if err := s.nameRun(request); err != nil {
		return nil, err
	}
	if err := s.useStoredSpec(); err != nil {
		return nil, err
	}
	return &PreparedRun{project: p, settings: s, list: list}, nil
}

// useStoredSpec gives the first execution the flow and the agents as a resume will read them from the journal, so
// that both ask for the same jobs. Only the task stays unmasked.
func (s *settings) useStoredSpec() error {
	stored, err := logs.RestoreCommands(logs.MaskFreeText(s.masker, s.worker.Spec))
	if err != nil {
		return err
	}
	stored.Task = s.worker.Spec.Task
	s.worker.Spec = stored
	return nil
}

// chooseFlow returns the flow that the user named, or else the one bound to the task's origin, or else the default.
func (r Request) chooseFlow(cfg *config.Config) (string, contracts.Step, error) {
	if r.byHand != nil {
		return "open", r.byHand.flow, nil
	}
	if name, flow, bound := cfg.BoundFlow(r.From); bound && r.Flow == "" {
		return name, flow, nil
	}
	if r.Queue != nil {
		return cfg.Flow(cmp.Or(r.Flow, defaultItemFlow))
	}
	return cfg.Flow(cmp.Or(r.Flow, DefaultFlow))
}

func (r Request) validate(checkout workspace.Project, spec contracts.RunSpec) error {
	namesRefs := r.Base != "" || r.Against != "" || r.Branch != ""
	switch {
	case r.NeedsTask && r.Task == "" && r.Against == "" && spec.Backlog() == nil:
		return errors.New(
			`give a task: convene run "TASK", or --task-file FILE; or, to review a branch, --against main`)
	case r.Plan && !spec.Flow.Has(contracts.LeaderWorkerStep):
		return errors.New("--plan pauses once a leader has planned, and this flow has no leader-worker step")
	case r.ReadOnly && (r.Apply || r.Branch != ""):
		return errors.New("--read-only changes nothing, so --apply and --branch have nothing to deliver")
	case r.Continue != "" && r.Base != "":
		return errors.New("--continue and --base both say where to start: give one")
	case namesRefs && !checkout.IsRepo:
		return fmt.Errorf("--base, --against and --branch need a git repository, and %s is none", checkout.Root)
	}
	if _, err := workspace.GitVersion(); err != nil {
		return err
	}
	return checkout.Validate()
}

// Spec returns what is fixed for the run's life.
func (r *PreparedRun) Spec() contracts.RunSpec { return r.settings.worker.Spec }

// Preflight returns what would make the run fail for certain. Start does this too.
func (r *PreparedRun) Preflight() error { return r.settings.preflight() }

// Close ends the run's git processes. It is harmless after Start.
func (r *PreparedRun) Close() { r.settings.worker.Repo.Close() }

// Start records the run, and returns its first execution.
func (r *PreparedRun) Start() (*Execution, error) {
	e := &Execution{project: r.project, settings: r.settings}
	if err := e.start(r.inherited); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

func (e *Execution) start(inherited []contracts.Event) error {
	if err := e.settings.preflight(); err != nil {
		return err
	}
	if err := e.dialCluster(); err != nil {
		return err
	}
	if err := e.requireMachines(); err != nil {
		return err
	}
	repo := e.settings.worker.Repo
	spec := e.settings.worker.Spec
	if err := repo.CreateRecordsDir(); err != nil {
		return recordsError(err)
	}
	if err := repo.SetRef(workspace.RunRef(spec.Run, "base"), spec.Base); err != nil {
		return contracts.AsMachineError(err)
	}
	if err := keepInherited(repo, spec, inherited); err != nil {
		return contracts.AsMachineError(err)
	}
	dir := logs.RunDir(repo.RecordsPath(), spec.Run)
	if err := dir.SaveAttachments(e.settings.worker.Attachments); err != nil { // before the journal names them
		return recordsError(errors.Join(err, os.RemoveAll(string(dir))))
	}
	first := append([]contracts.Event{{Spec: &spec}}, inherited...)
	first = append(first, contracts.Event{Execution: &e.settings.execution})
	recorder, err := e.project.createRecorder(dir, e.settings.masker, first...)
	if err != nil {
		return recordsError(err)
	}
	e.recorder = recorder
	return nil
}

func recordsError(err error) error {
	const remedy = "convene keeps its records in the project's " + workspace.RecordsDir +
		" folder: make sure that it is writable and has room"
	return contracts.AsMachineError(&contracts.RemediedError{Err: err, Remedy: remedy})
}
