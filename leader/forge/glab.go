package forge

import (
	"fmt"
	"net/url"
	"strings"
	"time"

	"convene/contracts"
)

// glab is GitLab, through its CLI.
type glab struct {
	host   string
	folder string // of the host, from which GitLab is served
	route
}

// findGlab asks for the status, which contacts only a host that glab knows. Its other commands send a token to any.
func findGlab(a address) login {
	g := glab{host: a.host}
	if !g.command("auth", "status", "--hostname="+g.host).succeeds() {
		return nil
	}
	folder, _ := g.command("config", "get", "subfolder", "--host="+g.host).run()
	g.folder = strings.TrimSpace(folder.stdout)
	return g
}

func (g glab) repository(a address) (string, bool) { return a.under(g.folder), a.host == g.host }

func (g glab) forge(r route) Forge {
	g.route = r
	return g
}

// command names the host in a variable, since `api --hostname` refuses one with a port.
func (g glab) command(args ...string) command {
	env := []string{"GITLAB_HOST=" + g.host, "GLAB_NO_PROMPT=true", "GLAB_CHECK_UPDATE=false"}
	return command{name: "glab", args: args, env: env}
}

// glabFields are what a merge request is opened or updated with.
type glabFields struct {
	Title         string `json:"title,omitempty"`
	Description   string `json:"description"`
	TargetBranch  string `json:"target_branch"`
	SourceBranch  string `json:"source_branch,omitempty"`
	TargetProject int    `json:"target_project_id,omitempty"`
}

func (g glab) send(method, endpoint string, fields glabFields) (Request, error) {
	c := g.command("api", "--method="+method, "--header=Content-Type: application/json", "--input=fields", endpoint)
	c.files = map[string]string{"fields": string(contracts.JSON(fields))}
	reply, err := ask[mergeRequest](c)
	return reply.request(), err
}

func projectEndpoint(path string) string { return "projects/" + url.PathEscape(path) }

func (g glab) projectID(path string) (int, error) {
	project, err := ask[struct{ ID int }](g.command("api", projectEndpoint(path)))
	return project.ID, err
}

func (g glab) Requests(branch string, _ time.Time) ([]Request, error) {
	source, err := g.projectID(g.from)
	if err != nil {
		return nil, err
	}
	query := url.Values{"source_branch": {branch}, "state": {"all"}, "per_page": {"100"}}
	listed, err := ask[[]mergeRequest](g.command("api", projectEndpoint(g.into)+"/merge_requests?"+query.Encode()))
	var requests []Request
	for _, m := range listed {
		if m.SourceProject == source { // someone else's fork may have a branch of the same name
			requests = append(requests, m.request())
		}
	}
	return requests, err
}

func (g glab) Open(request NewRequest) (Request, error) {
	target, err := g.projectID(g.into)
	if err != nil {
		return Request{}, err
	}
	if request.Draft {
		request.Title = "Draft: " + request.Title
	}
	return g.send("POST", projectEndpoint(g.from)+"/merge_requests", glabFields{
		Title:         request.Title,
		Description:   request.Body,
		SourceBranch:  request.Branch,
		TargetBranch:  request.Onto,
		TargetProject: target,
	})
}

func (g glab) Update(r Request) error {
	endpoint := fmt.Sprintf("%s/merge_requests/%d", projectEndpoint(g.into), r.Number)
	_, err := g.send("PUT", endpoint, glabFields{Description: r.Body, TargetBranch: r.Onto})
	return err
}

type mergeRequest struct {
	Number        int              `json:"iid"`
	URL           string           `json:"web_url"`
	State         string           `json:"state"`
	Description   string           `json:"description"`
	Head          contracts.Commit `json:"sha"`
	TargetBranch  string           `json:"target_branch"`
	SourceProject int              `json:"source_project_id"`
}

func (m mergeRequest) request() Request {
	request := Request{Number: m.Number, URL: m.URL, Head: m.Head, Onto: m.TargetBranch, Body: m.Description}
	switch m.State {
	case "merged", "locked": // it is locked while it is being merged
		request.State = Merged
	case "closed":
		request.State = Closed
	}
	return request
}
