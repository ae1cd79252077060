package leader

import (
	"slices"

	"convene/contracts"
	"convene/patterns"
)

// Forecast is what a run would do.
type Forecast struct {
	FlowName string         `json:"flow"`
	Flow     contracts.Step `json:"steps"`
	contracts.Sitting
	Agents []Casting `json:"agents"`
	// MostCalls is the most attempts that the run can make before it ends or pauses.
	MostCalls int `json:"most_calls"`
}

// Casting is how one agent would run.
type Casting struct {
	contracts.Member
	CLI   contracts.CLI `json:"cli"`
	Model string        `json:"model,omitempty"`
}

// Forecast tells what Start would begin.
func (s *Setup) Forecast() Forecast {
	charter, limits := s.Worker.Charter, s.Worker.Limits
	f := Forecast{
		FlowName: charter.FlowName, Flow: charter.Flow, Sitting: s.Sitting,
		MostCalls: int(min(patterns.MostCalls(charter, limits.Retries), float64(limits.Calls))),
	}
	editors := charter.Editors()
	for _, name := range charter.Agents() {
		agent := s.Config.Agents[name]
		if !slices.Contains(editors, name) {
			agent.Access = contracts.Read
		}
		f.Agents = append(f.Agents, Casting{Member: agent.Member(), CLI: agent.CLI, Model: agent.Model})
	}
	return mask(s.masker, f)
}
