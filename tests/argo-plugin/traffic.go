package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/rollout/trafficrouting/plugin/rpc"
	"github.com/argoproj/argo-rollouts/utils/plugin/types"
	"github.com/hashicorp/go-plugin"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	patch "k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

func init() {
	kinds["trafficrouter"] = plugin.PluginSet{"RpcTrafficRouterPlugin": &rpc.RpcTrafficRouterPlugin{Impl: &router{}}}
}

// Its route is a ConfigMap that holds the weight.
type router struct {
	configMaps dynamic.NamespaceableResourceInterface
}

type routerConfig struct {
	ConfigMap string
	// A weight above this makes it hang, or exit.
	HangsAbove, ExitsAbove *int32
}

func configOf(rollout *v1alpha1.Rollout) (config routerConfig) {
	for _, raw := range rollout.Spec.Strategy.Canary.TrafficRouting.Plugins {
		_ = json.Unmarshal(raw, &config)
	}
	return config
}

func asRpcError(err error) types.RpcError {
	if err == nil {
		return types.RpcError{}
	}
	return types.RpcError{ErrorString: err.Error()}
}

func connect() (dynamic.Interface, error) {
	load := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig
	if *inCluster {
		load = rest.InClusterConfig
	}
	config, err := load()
	if err != nil {
		return nil, err
	}
	config.QPS = float32(*qps)
	return dynamic.NewForConfig(config)
}

func (r *router) InitPlugin() types.RpcError {
	record("InitPlugin", map[string]any{"environment": os.Environ()})
	client, err := connect()
	if err != nil {
		return asRpcError(err)
	}
	r.configMaps = client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "configmaps"})
	for i := 0; i < *flooders; i++ {
		go func() {
			for n := 0; n < 100_000; n++ {
				_, _ = r.configMaps.Namespace("default").List(context.Background(), metav1.ListOptions{})
			}
		}()
	}
	return types.RpcError{}
}

func (r *router) UpdateHash(rollout *v1alpha1.Rollout, canary, stable string, additional []v1alpha1.WeightDestination) types.RpcError {
	record("UpdateHash", map[string]any{"rollout": rollout, "canary": canary, "stable": stable, "additional": additional})
	return types.RpcError{}
}

func (r *router) SetWeight(rollout *v1alpha1.Rollout, weight int32, additional []v1alpha1.WeightDestination) types.RpcError {
	record("SetWeight", map[string]any{"rollout": rollout, "weight": weight, "additional": additional})
	config := configOf(rollout)
	switch {
	case config.HangsAbove != nil && weight > *config.HangsAbove:
		select {}
	case config.ExitsAbove != nil && weight > *config.ExitsAbove:
		os.Exit(3)
	case config.ConfigMap == "":
		return types.RpcError{}
	}
	body := fmt.Sprintf(`{"data": {"weight": "%d"}}`, weight)
	routes := r.configMaps.Namespace(rollout.Namespace)
	_, err := routes.Patch(context.Background(), config.ConfigMap, patch.MergePatchType, []byte(body), metav1.PatchOptions{})
	return asRpcError(err)
}

func (r *router) VerifyWeight(rollout *v1alpha1.Rollout, weight int32, _ []v1alpha1.WeightDestination) (types.RpcVerified, types.RpcError) {
	record("VerifyWeight", map[string]any{"rollout": rollout, "weight": weight})
	return types.Verified, types.RpcError{}
}

func (r *router) SetHeaderRoute(rollout *v1alpha1.Rollout, route *v1alpha1.SetHeaderRoute) types.RpcError {
	record("SetHeaderRoute", map[string]any{"rollout": rollout, "route": route})
	return types.RpcError{}
}

func (r *router) SetMirrorRoute(rollout *v1alpha1.Rollout, route *v1alpha1.SetMirrorRoute) types.RpcError {
	record("SetMirrorRoute", map[string]any{"rollout": rollout, "route": route})
	return types.RpcError{}
}

func (r *router) RemoveManagedRoutes(rollout *v1alpha1.Rollout) types.RpcError {
	record("RemoveManagedRoutes", map[string]any{"rollout": rollout})
	return types.RpcError{}
}

func (r *router) Type() string { return "echo" }
