package leader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"convene/contracts"
	"convene/worker"
	"convene/worker/agents"
	"convene/worker/guidance"
	"convene/worker/prices"
	"convene/worker/workspace"
)

// Health is the state of one thing that a run needs.
type Health struct {
	Topic  string       `json:"topic"`
	Status HealthStatus `json:"status"`
	// Detail includes the remedy, unless all is well.
	Detail string `json:"detail"`
	// Files are the config files in effect, for a topic that is about them.
	Files []string `json:"files,omitempty"`
	// Guidance is what reaches each of Agents from the project and from the user's skills.
	Agents   []contracts.AgentName `json:"agents,omitempty"`
	Guidance []guidance.Origin     `json:"guidance,omitempty"`
}

// HealthStatus says whether a run can go ahead.
type HealthStatus string

// The statuses of a Health.
const (
	HealthOK      HealthStatus = "ok"
	HealthWarning HealthStatus = "warning"
	HealthProblem HealthStatus = "problem"
)

// NotCalledByDefault ends the detail of an agent's fault that is only a warning.
const NotCalledByDefault = "\nThe default flow does not call it."

func healthy(topic, detail string) Health {
	return Health{Topic: topic, Status: HealthOK, Detail: detail}
}

func warning(topic, detail string) Health {
	return Health{Topic: topic, Status: HealthWarning, Detail: detail}
}

func problem(topic string, err error) Health {
	return Health{Topic: topic, Status: HealthProblem, Detail: WithRemedy(err).Error()}
}

// healthOf returns a problem if err is set, and otherwise a healthy entry with detail.
func healthOf(topic, detail string, err error) Health {
	if err != nil {
		return problem(topic, err)
	}
	return healthy(topic, detail)
}

// DiagnoseRequest says how to diagnose a project.
type DiagnoseRequest struct {
	Flags contracts.Flags
	// Live asks for one tiny call to each agent. Nothing else spends.
	Live bool
	// Busy is told of each step that may take long.
	Busy func(doing string)
}

// Diagnose tests whether a run could start in dir, and whether its checks would pass.
func Diagnose(ctx context.Context, dir string, options Options, request DiagnoseRequest) []Health {
	version, err := workspace.GitVersion()
	if err != nil {
		return []Health{problem("git", err)}
	}
	report := []Health{healthy("git", version)}

	project, err := FindProject(dir, options)
	if err != nil {
		return append(report, problem("project", err))
	}
	if err := project.checkout.Validate(); err != nil {
		return append(report, problem("project", err))
	}
	report = append(report, healthy("project", project.checkout.Root))

	prepared, err := project.Prepare(Request{Flags: request.Flags, Flow: "single"})
	if _, broken := errors.AsType[*contracts.MachineError](err); broken {
		return append(report, problem("workspace", err))
	}
	if err != nil {
		return append(report, problem("config", err))
	}
	defer prepared.Close()
	s := prepared.settings
	report = append(report, s.diagnoseConfigFiles()...)
	w := worker.New(s.worker)
	defer w.Close()
	report = append(report, s.diagnoseAgents(ctx, w, request.Live)...)
	report = append(report, s.diagnoseGuidance()...)
	report = append(report, s.diagnoseFence())
	report = append(report, s.diagnoseWorkspace(ctx, w, request.Busy)...)
	for i := range report {
		report[i].Detail = s.masker.Mask(report[i].Detail)
	}
	return report
}

// diagnoseAgents tests the agents side by side, within the limit on jobs.
func (s *settings) diagnoseAgents(ctx context.Context, w *worker.Worker, live bool) []Health {
	configured := s.distinctAgents()
	report := make([]Health, len(configured))
	versions := map[string]func() (agents.Version, error){} // each program is asked only once
	slots := make(chan struct{}, s.worker.Limits.Jobs)
	var tests sync.WaitGroup
	for i, agent := range configured {
		program := fmt.Sprint(agent.CLI, agent.Command)
		if versions[program] == nil {
			versions[program] = sync.OnceValues(func() (agents.Version, error) { return w.AskVersion(ctx, agent) })
		}
		version := versions[program]
		tests.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			topic := "agent " + string(agent.Name)
			if err := s.validateAgent(agent.Name); err != nil && !s.defaultFlowCalls(agent.Name) {
				report[i] = warning(topic, err.Error()+NotCalledByDefault)
				return
			}
			detail, err := s.describeAgent(agent, version)
			if err == nil && live {
				var usage contracts.Usage
				usage, err = w.Ping(ctx, agent.Name)
				detail += " · answered, " + usage.DescribeCost()
			}
			report[i] = healthOf(topic, detail, err)
		})
	}
	tests.Wait()
	return report
}

func (s *settings) defaultFlowCalls(agent contracts.AgentName) bool {
	spec := s.worker.Spec
	_, spec.Flow, _ = s.config.Flow(DefaultFlow) // it is built in
	return slices.ContainsFunc(spec.AgentNames(), func(name contracts.AgentName) bool {
		return s.config.Agents[name].Name == agent
	})
}

// distinctAgents returns the config's agents in order of name, without the names that stand for another agent.
func (s *settings) distinctAgents() []contracts.Agent {
	var distinct []contracts.Agent
	for _, name := range slices.Sorted(maps.Keys(s.config.Agents)) {
		if agent := s.config.Agents[name]; agent.Name == name {
			distinct = append(distinct, agent)
		}
	}
	return distinct
}

func (s *settings) describeAgent(agent contracts.Agent, version func() (agents.Version, error)) (string, error) {
	if err := s.validateAgent(agent.Name); err != nil {
		return "", err
	}
	if err := s.validateServersOf(agent); err != nil {
		return "", err
	}
	number, err := version()
	if err != nil {
		return "", err
	}
	driver, _ := agents.Find(agent.CLI)
	if err := driver.ValidateVersion(number); err != nil {
		return "", err
	}
	notice, _ := s.needsOf(agent).Vet()
	profile := agents.ProfileOf(agent)
	parts := []string{
		strings.TrimSpace(string(agent.CLI) + " " + string(number)),
		agent.Model,
		cmp.Or(profile.Login, "billing unknown"),
		profile.Endpoint,
		s.describeServers(agent),
		notice,
	}
	if profile.CostKnown && profile.CostEstimated && agent.Price == nil {
		parts = append(parts, "cost estimated at the list prices of "+prices.Date)
	}
	if !profile.CostKnown && agent.Price == nil {
		parts = append(parts, "if it reports no cost, give it a `price` for the budget to apply")
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return strings.Join(parts, " · "), nil
}

func (s *settings) diagnoseFence() Health {
	if why := s.execution.Unfenced; why != "" {
		return warning("fence",
			why+", so agents can write wherever you can: run convene in a container, or where the fence works")
	}
	return healthOf("fence", "on", s.validateFence())
}
