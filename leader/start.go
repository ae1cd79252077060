package leader

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"convene/contracts"
	"convene/logs"
	"convene/worker/process"
	"convene/worker/workspace"
)

// DefaultFlow runs when the user names none.
const DefaultFlow = "leader-worker"

// Request is what the user asks of a new run.
type Request struct {
	Task, Flow                   string
	Base, Against, Branch        string
	Continue                     string // a run
	Apply, ReadOnly, Plan, Cache bool
	// From is where the task came from, for the bindings.
	From    map[string]string
	Cluster *contracts.Cluster
	// Like is another run whose base this one shares.
	Like  *contracts.Charter
	Flags contracts.Flags
}

// Prepare works out a new run's set-up, and starts nothing.
func Prepare(project workspace.Project, request Request) (*Setup, error) {
	go process.Warm()
	cfg, err := LoadConfig(project, request.Flags)
	if err != nil {
		return nil, err
	}
	charter := contracts.Charter{
		Version: contracts.JournalVersion, Task: request.Task, Roster: cfg.Roster(), Folder: project.Folder,
		Apply: request.Apply, ReadOnly: request.ReadOnly, PausePlan: request.Plan, Cache: request.Cache, Cluster: request.Cluster,
	}
	if name, flow, bound := cfg.Bound(request.From); bound && request.Flow == "" {
		charter.FlowName, charter.Flow = name, flow
	} else if charter.FlowName, charter.Flow, err = cfg.Flow(cmp.Or(request.Flow, DefaultFlow)); err != nil {
		return nil, err
	}
	if err := request.validate(project, charter.Flow); err != nil {
		return nil, err
	}
	repo, err := project.Open()
	if err != nil {
		return nil, contracts.Broken(err)
	}
	if err := chooseBase(repo, request, cfg.Workspace.Copy, &charter); err != nil {
		return nil, err
	}
	s := newSetup(repo, cfg, charter, request.Flags)
	return s, s.name(cmp.Or(request.Task, charter.FlowName+" "+request.Against), request.Branch)
}

func (r Request) validate(project workspace.Project, flow contracts.Step) error {
	plans := false
	flow.Walk(func(step contracts.Step) { plans = plans || step.Kind == contracts.LeaderWorkerStep })
	_, oldGit := workspace.GitVersion()
	switch {
	case r.Plan && !plans:
		return errors.New("--plan pauses once a leader has planned, and this flow has no leader-worker step")
	case r.ReadOnly && (r.Apply || r.Branch != ""):
		return errors.New("--read-only changes nothing, so --apply and --branch have nothing to deliver")
	case r.Continue != "" && r.Base != "":
		return errors.New("--continue and --base both say where to start: give one")
	case !project.IsRepo && r.Base+r.Against+r.Branch != "":
		return fmt.Errorf("--base, --against and --branch need a git repository, and %s is none", project.Root)
	}
	return cmp.Or(oldGit, project.Unfit())
}

// name gives the run an id that is not taken, and its branch.
func (s *Setup) name(subject, branch string) error {
	repo, charter := s.Worker.Repo, &s.Worker.Charter
	for taken := true; taken; {
		charter.Run = newRunID(s.masker.Mask(contracts.Clip(subject, 1000)))
		_, err := os.Lstat(string(logs.RunDir(repo.Records(), charter.Run)))
		taken = err == nil
	}
	switch {
	case branch != "":
		if err := repo.BranchFree(branch); err != nil {
			return fmt.Errorf("--branch: %w: choose another name", err)
		}
		charter.Branch = branch
	case repo.IsRepo:
		charter.Branch = "convene/" + string(charter.Run)
	}
	return nil
}

var asciiWord = regexp.MustCompile(`[a-z0-9]+`)

func newRunID(task string) contracts.RunID {
	stem := strings.Join(asciiWord.FindAllString(strings.ToLower(task), 4), "-")
	var lot [2]byte
	_, _ = rand.Read(lot[:]) // it never fails
	return contracts.RunID(fmt.Sprintf("%s-%x", cmp.Or(strings.Trim(stem[:min(len(stem), 32)], "-"), "run"), lot))
}

// Start records a new run, and owns it.
func (s *Setup) Start(dial Dialer) (*Leader, error) {
	if err := s.connect(dial); err != nil {
		return nil, err
	}
	if err := s.staffed(); err != nil {
		return nil, err
	}
	repo, charter := s.Worker.Repo, s.Worker.Charter
	dir := logs.RunDir(repo.Records(), charter.Run)
	if err := repo.MakeRecords(); err != nil {
		return nil, cannotRecord(err)
	}
	if err := repo.Keep(workspace.RunRef(charter.Run, "base"), charter.Base); err != nil {
		return nil, contracts.Broken(err)
	}
	journal, run, err := logs.Create(dir, contracts.Event{Seq: 1, Time: time.Now(), Charter: &charter}, s.masker)
	if err != nil {
		return nil, cannotRecord(err)
	}
	l := &Leader{Setup: s, Run: run, journal: journal}
	if err := l.record(contracts.Event{Sitting: &s.Sitting}); err != nil {
		l.Close()
		return nil, cannotRecord(err)
	}
	return l, nil
}

func cannotRecord(err error) error {
	return contracts.Broken(fmt.Errorf("%w\nconvene keeps its records in the project's %s folder: make sure that it is writable and has room", err, workspace.RecordsDir))
}
