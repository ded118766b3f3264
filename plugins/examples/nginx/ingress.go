package main

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"

	pb "rollweir-plugin-nginx/gen/rollweir/plugin/v1"
)

const classAnnotation = "kubernetes.io/ingress.class"

// ingress has only the fields that the plugin writes, so as a merge patch it leaves all others alone.
type ingress struct {
	Metadata struct {
		Name            string            `json:"name"`
		ResourceVersion string            `json:"resourceVersion,omitempty"`
		Annotations     map[string]string `json:"annotations"`
		OwnerReferences []owner           `json:"ownerReferences,omitempty"`
	} `json:"metadata"`
	Spec struct {
		IngressClassName *string `json:"ingressClassName"`
		TLS              any     `json:"tls"`
		Rules            []rule  `json:"rules"`
	} `json:"spec"`
}

type owner struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	UID        string `json:"uid"`
	Controller bool   `json:"controller"`
}

type rule struct {
	Host string `json:"host,omitempty"`
	HTTP struct {
		Paths []rulePath `json:"paths"`
	} `json:"http"`
}

type rulePath struct {
	Path     string `json:"path,omitempty"`
	PathType string `json:"pathType"`
	Backend  struct {
		Service struct {
			Name string `json:"name"`
			Port any    `json:"port"`
		} `json:"service"`
	} `json:"backend"`
}

func (i *ingress) belongsTo(rollout *pb.RolloutRef) bool {
	isIt := func(o owner) bool { return o.Controller && o.UID == rollout.GetUid() }
	return slices.ContainsFunc(i.Metadata.OwnerReferences, isIt)
}

func find(all []ingress, name string) *ingress {
	if at := slices.IndexFunc(all, func(i ingress) bool { return i.Metadata.Name == name }); at >= 0 {
		return &all[at]
	}
	return nil
}

// canaryName is the name that Argo Rollouts uses, so either can take over from the other.
func canaryName(settings config, rollout *pb.RolloutRef) string {
	const longest, suffix = 253, "-canary"
	prefix := rollout.GetName() + "-" + settings.StableIngress
	return prefix[:min(len(prefix), longest-len(suffix))] + suffix
}

// observe tells a restarted controller what weight the canary has now.
func observe(all []ingress, settings config, request *pb.ApplyRequest) *pb.Observed {
	var weight uint64
	if canary := find(all, canaryName(settings, request.Rollout)); canary != nil {
		// NGINX too takes a weight that it cannot read for zero.
		weight, _ = strconv.ParseUint(canary.Metadata.Annotations[settings.AnnotationPrefix+"/canary-weight"], 10, 32)
	}
	total := request.Traffic.GetTotalWeight()
	return &pb.Observed{CanaryWeight: uint32(weight), StableWeight: total - min(total, uint32(weight))}
}

func planApply(all []ingress, settings config, request *pb.ApplyRequest) ([]write, error) {
	wanted, err := wantedCanary(all, settings, request)
	if err != nil {
		return nil, err
	}
	rollout, name := request.Rollout, wanted.Metadata.Name
	writes := planDeletions(all, rollout, name)
	summary := fmt.Sprintf("canary weight %d", request.Traffic.GetCanary().GetWeight())
	switch present := find(all, name); {
	case present == nil:
		wanted.Metadata.OwnerReferences = []owner{{"argoproj.io/v1alpha1", "Rollout", rollout.Name, rollout.Uid, true}}
		return append(writes, write{http.MethodPost, name, summary, wanted}), nil
	case !present.belongsTo(rollout):
		return nil, fmt.Errorf("the Ingress %s exists and does not belong to this Rollout", name)
	case !holds(present, wanted):
		wanted.Metadata.ResourceVersion = present.Metadata.ResourceVersion
		return append(writes, write{http.MethodPatch, name, summary, wanted}), nil
	}
	return writes, nil
}

func planDeletions(all []ingress, rollout *pb.RolloutRef, kept string) (writes []write) {
	for _, i := range all {
		if i.belongsTo(rollout) && i.Metadata.Name != kept {
			writes = append(writes, write{http.MethodDelete, i.Metadata.Name, "deleted", nil})
		}
	}
	return writes
}

func holds(present, wanted *ingress) bool {
	for key, value := range wanted.Metadata.Annotations {
		if present.Metadata.Annotations[key] != value {
			return false
		}
	}
	return reflect.DeepEqual(present.Spec, wanted.Spec)
}

func wantedCanary(all []ingress, settings config, request *pb.ApplyRequest) (*ingress, error) {
	stable, traffic := find(all, settings.StableIngress), request.Traffic
	if stable == nil {
		return nil, fmt.Errorf("the Ingress %s does not exist", settings.StableIngress)
	}
	canary := &ingress{Spec: stable.Spec}
	from, to := traffic.GetStable().GetService(), traffic.GetCanary().GetService()
	if canary.Spec.Rules = redirect(stable.Spec.Rules, from, to); canary.Spec.Rules == nil {
		return nil, fmt.Errorf("the Ingress %s has no rule for the Service %s", settings.StableIngress, from)
	}
	canary.Metadata.Name = canaryName(settings, request.Rollout)
	canary.Metadata.Annotations = map[string]string{
		settings.AnnotationPrefix + "/canary":              "true",
		settings.AnnotationPrefix + "/canary-weight":       fmt.Sprint(traffic.GetCanary().GetWeight()),
		settings.AnnotationPrefix + "/canary-weight-total": fmt.Sprint(traffic.GetTotalWeight()),
	}
	if class, ok := stable.Metadata.Annotations[classAnnotation]; ok {
		canary.Metadata.Annotations[classAnnotation] = class
	}
	return canary, nil
}

// redirect keeps the paths that lead to one Service, and points them at another.
func redirect(rules []rule, from, to string) (kept []rule) {
	for _, original := range rules {
		copied := rule{Host: original.Host}
		for _, path := range original.HTTP.Paths {
			if path.Backend.Service.Name == from {
				path.Backend.Service.Name = to
				copied.HTTP.Paths = append(copied.HTTP.Paths, path)
			}
		}
		if copied.HTTP.Paths != nil {
			kept = append(kept, copied)
		}
	}
	return kept
}
