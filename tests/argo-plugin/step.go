//go:build !nosteps

package main

import (
	"encoding/json"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/rollout/steps/plugin/rpc"
	"github.com/argoproj/argo-rollouts/utils/plugin/types"
	"github.com/hashicorp/go-plugin"
)

func init() {
	kinds["step"] = plugin.PluginSet{"RpcStepPlugin": &rpc.RpcStepPlugin{Impl: step{}}}
}

type step struct{}

type stepAnswer struct {
	Phase          types.StepPhase
	Message, Error string
	Status         json.RawMessage
	Seconds        int
	Hangs          bool
}

// The step's config holds the answer to give for each method.
func execute(method string, rollout *v1alpha1.Rollout, context *types.RpcStepContext) (types.RpcStepResult, types.RpcError) {
	record(method, map[string]any{"rollout": rollout, "context": context})
	var answers map[string]stepAnswer
	if err := json.Unmarshal(context.Config, &answers); err != nil {
		return types.RpcStepResult{}, asRpcError(err)
	}
	it := answers[method]
	if it.Hangs {
		select {}
	}
	result := types.RpcStepResult{Phase: it.Phase, Message: it.Message, Status: it.Status, RequeueAfter: time.Duration(it.Seconds) * time.Second}
	return result, types.RpcError{ErrorString: it.Error}
}

func (step) InitPlugin() types.RpcError { return types.RpcError{} }

func (step) Run(rollout *v1alpha1.Rollout, context *types.RpcStepContext) (types.RpcStepResult, types.RpcError) {
	return execute("Run", rollout, context)
}

func (step) Terminate(rollout *v1alpha1.Rollout, context *types.RpcStepContext) (types.RpcStepResult, types.RpcError) {
	return execute("Terminate", rollout, context)
}

func (step) Abort(rollout *v1alpha1.Rollout, context *types.RpcStepContext) (types.RpcStepResult, types.RpcError) {
	return execute("Abort", rollout, context)
}

func (step) Type() string { return "echo" }
