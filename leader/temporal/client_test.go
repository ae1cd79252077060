package temporal

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/testsuite"
	"google.golang.org/protobuf/types/known/timestamppb"

	"convene/contracts"
	"convene/leader"
	"convene/leader/scheduler"
	"convene/logs"
)

const (
	thisVersion  version = "2.0.0"
	otherVersion version = "3.0.0"
	// unversionedIdentity is the SDK's default.
	unversionedIdentity = "123@host@"
)

// fakeServer answers the few requests that these tests make.
type fakeServer struct {
	client.Client
	pollers map[string]string // the identity that polls each task queue
	// workflowQueue is the task queue of the one workflow, which is running.
	workflowQueue string
	// queryErrors are returned in turn, and the last one for ever.
	queryErrors []error
}

func (f *fakeServer) DescribeTaskQueue(
	_ context.Context, name string, _ enums.TaskQueueType,
) (*workflowservice.DescribeTaskQueueResponse, error) {
	response := &workflowservice.DescribeTaskQueueResponse{}
	if identity, polled := f.pollers[name]; polled {
		response.Pollers = []*taskqueue.PollerInfo{{Identity: identity, LastAccessTime: timestamppb.Now()}}
	}
	return response, nil
}

func (f *fakeServer) DescribeWorkflow(context.Context, string, string) (*client.WorkflowExecutionDescription, error) {
	description := &client.WorkflowExecutionDescription{}
	description.Status = enums.WORKFLOW_EXECUTION_STATUS_RUNNING
	description.TaskQueueName = f.workflowQueue
	return description, nil
}

func (f *fakeServer) QueryWorkflowWithOptions(
	context.Context, *client.QueryWorkflowWithOptionsRequest,
) (*client.QueryWorkflowWithOptionsResponse, error) {
	err := f.queryErrors[0]
	if len(f.queryErrors) > 1 {
		f.queryErrors = f.queryErrors[1:]
	}
	return nil, err
}

func (f *fakeServer) cluster() *Cluster {
	return &Cluster{client: f, version: thisVersion, log: func(string) {}}
}

func clusterRun() *logs.Run {
	run := logs.NewRun("")
	run.Spec = contracts.RunSpec{Run: "task-0000", Cluster: &contracts.Cluster{Address: "head:7233"}}
	return run
}

// wantError fails unless err contains want or, if want is empty, err is nil.
func wantError(t *testing.T, err error, want string) {
	t.Helper()
	switch {
	case want == "" && err != nil:
		t.Errorf("unexpected error: %v", err)
	case want != "" && (err == nil || !strings.Contains(err.Error(), want)):
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestFollowRetriesAnOutageAndEndsOnARefusal(t *testing.T) {
	outage := []error{
		serviceerror.NewUnavailable("connection refused"),
		serviceerror.NewDeadlineExceeded("too slow"),
		serviceerror.NewFailedPrecondition("no poller seen"),
	}
	for _, refusal := range []error{
		serviceerror.NewPermissionDenied("the key has expired", ""),
		serviceerror.NewNamespaceNotFound("project"),
		serviceerror.NewQueryFailed("cannot replay"),
	} {
		server := &fakeServer{queryErrors: append(slices.Clone(outage), refusal)}
		execution := leader.ClusterExecution{Run: clusterRun()}
		_, err := server.cluster().follow(t.Context(), execution, nil, &poller{client: server})
		if !errors.Is(err, refusal) {
			t.Errorf("got %v, want %v", err, refusal)
		}
	}
}

func TestAFailingQueryIsAReasonToWait(t *testing.T) {
	p := &poller{lastErr: serviceerror.NewWorkflowNotReady("its task keeps failing")}
	reason := new(fakeServer).cluster().waitReason(t.Context(), nil, p)
	if !strings.Contains(reason, "its task keeps failing") {
		t.Errorf("the reason is %q", reason)
	}
}

func TestOnlyMachinesOfThisVersionServeAQueue(t *testing.T) {
	presence := presenceQueue(DefaultQueue)
	oldPresence := "convene/present/default"
	for name, test := range map[string]struct {
		pollers map[string]string
		want    string
	}{
		"none": {nil, "no machine serves the queue default"},
		"same": {map[string]string{presence: thisVersion.identity()}, ""},
		"same beside unversioned": {
			map[string]string{presence: thisVersion.identity(), oldPresence: unversionedIdentity}, "",
		},
		"other":         {map[string]string{presence: otherVersion.identity()}, "another version of convene (3.0.0)"},
		"unversioned":   {map[string]string{oldPresence: unversionedIdentity}, "convene (an older release)"},
		"only refusing": {map[string]string{oldPresence: thisVersion.identity()}, "no machine serves"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := (&fakeServer{pollers: test.pollers}).cluster()
			wantError(t, cluster.findUnservedQueues(t.Context(), []scheduler.AgentInfo{{}}), test.want)
		})
	}
}

func TestAWorkflowOfAnotherVersionIsNeitherJoinedNorReplaced(t *testing.T) {
	for queue, want := range map[string]string{
		thisVersion.sharedQueue():  "",
		otherVersion.sharedQueue(): "another version of convene (3.0.0)",
		"convene":                  "temporal workflow terminate --address head:7233 --workflow-id convene/task-0000/",
	} {
		_, err := (&fakeServer{workflowQueue: queue}).cluster().IsExecuting(clusterRun())
		wantError(t, err, want)
	}
}

func TestAnUnversionedClientIsToldToUpgrade(t *testing.T) {
	env := new(testsuite.WorkflowTestSuite).NewTestWorkflowEnvironment()
	env.ExecuteWorkflow((&server{version: thisVersion}).refusalWorkflow)
	answer, err := env.QueryWorkflow(eventsQuery, 2)
	if err != nil {
		t.Fatal(err)
	}
	// This is the page as those releases declare it.
	var got struct {
		Ending struct{ Outcome, Summary string }
	}
	if err := answer.Get(&got); err != nil {
		t.Fatal(err)
	}
	if got.Ending.Outcome != "error" || !strings.Contains(got.Ending.Summary, "newer version of convene (2.0.0)") {
		t.Errorf("the execution ends with %+v", got.Ending)
	}
}
