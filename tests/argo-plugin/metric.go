package main

import (
	"encoding/json"

	"github.com/argoproj/argo-rollouts/metricproviders/plugin/rpc"
	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/plugin/types"
	"github.com/hashicorp/go-plugin"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func init() {
	kinds["metricprovider"] = plugin.PluginSet{"RpcMetricProviderPlugin": &rpc.RpcMetricProviderPlugin{Impl: provider{}}}
}

type provider struct{}

// The metric's config holds the measurement to give for each method.
func answer(metric v1alpha1.Metric, method string) v1alpha1.Measurement {
	var answers map[string]v1alpha1.Measurement
	for _, raw := range metric.Provider.Plugin {
		_ = json.Unmarshal(raw, &answers)
	}
	measurement, now := answers[method], metav1.Now()
	measurement.StartedAt = &now
	if measurement.Phase.Completed() {
		measurement.FinishedAt = &now
	} else {
		measurement.ResumeAt = &now
	}
	return measurement
}

func (provider) InitPlugin() types.RpcError { return types.RpcError{} }

func (provider) Run(run *v1alpha1.AnalysisRun, metric v1alpha1.Metric) v1alpha1.Measurement {
	record("Run", map[string]any{"run": run, "metric": metric})
	return answer(metric, "run")
}

func (provider) Resume(run *v1alpha1.AnalysisRun, metric v1alpha1.Metric, last v1alpha1.Measurement) v1alpha1.Measurement {
	record("Resume", map[string]any{"run": run, "metric": metric, "measurement": last})
	return answer(metric, "resume")
}

func (provider) Terminate(run *v1alpha1.AnalysisRun, metric v1alpha1.Metric, last v1alpha1.Measurement) v1alpha1.Measurement {
	record("Terminate", map[string]any{"run": run, "metric": metric, "measurement": last})
	return last
}

func (provider) GarbageCollect(run *v1alpha1.AnalysisRun, _ v1alpha1.Metric, limit int) types.RpcError {
	record("GarbageCollect", map[string]any{"run": run, "limit": limit})
	return types.RpcError{}
}

func (provider) GetMetadata(metric v1alpha1.Metric) map[string]string {
	return map[string]string{"asked": metric.Name}
}

func (provider) Type() string { return "echo" }
