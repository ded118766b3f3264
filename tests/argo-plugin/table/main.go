// Prints the layout of the arguments that Argo's plugins take, for plugins/argo/src/gob/types.txt.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"reflect"
	"strings"

	metric "github.com/argoproj/argo-rollouts/metricproviders/plugin/rpc"
	step "github.com/argoproj/argo-rollouts/rollout/steps/plugin/rpc"
	traffic "github.com/argoproj/argo-rollouts/rollout/trafficrouting/plugin/rpc"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const width = 120

var special = map[reflect.Type]string{
	reflect.TypeFor[json.RawMessage]():    "json",
	reflect.TypeFor[metav1.Time]():        "time",
	reflect.TypeFor[intstr.IntOrString](): "intOrString",
}

var (
	names   = map[reflect.Type]string{}
	taken   = map[string]bool{}
	pending []reflect.Type
)

func enqueue(t reflect.Type, name string) string {
	for taken[name] {
		name += "_"
	}
	names[t], taken[name], pending = name, true, append(pending, t)
	return name
}

func nameOf(t reflect.Type) string {
	if name := special[t] + names[t]; name != "" {
		return name
	}
	switch t.Kind() {
	case reflect.Pointer:
		return nameOf(t.Elem())
	case reflect.String, reflect.Bool:
		return t.Kind().String()
	case reflect.Int, reflect.Int32, reflect.Int64:
		return "int"
	case reflect.Slice:
		return "[" + nameOf(t.Elem()) + "]"
	case reflect.Map:
		return "{" + nameOf(t.Elem()) + "}"
	case reflect.Struct:
		return enqueue(t, t.Name())
	}
	log.Fatalf("the bridge cannot encode a %v", t)
	return ""
}

func describe(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	word := field.Name
	if key != strings.ToLower(word[:1])+word[1:] && (key != "" || field.Anonymous) {
		word += "=" + key
	}
	return strings.TrimSuffix(word+":"+nameOf(field.Type), ":string")
}

func main() {
	fmt.Println("# Printed by `go run ./table` in tests/argo-plugin. layout.rs explains the notation.")
	for _, arguments := range []any{
		traffic.UpdateHashArgs{}, traffic.SetWeightAndVerifyWeightArgs{}, traffic.SetHeaderArgs{}, traffic.SetMirrorArgs{},
		traffic.RemoveManagedRoutesArgs{}, metric.RunArgs{}, metric.TerminateAndResumeArgs{}, metric.GarbageCollectArgs{},
		metric.GetMetadataArgs{},
	} {
		nameOf(reflect.TypeOf(arguments))
	}
	for _, arguments := range []any{step.RunArgs{}, step.TerminateArgs{}, step.AbortArgs{}} {
		enqueue(reflect.TypeOf(arguments), "step."+reflect.TypeOf(arguments).Name())
	}
	for ; len(pending) > 0; pending = pending[1:] {
		line := names[pending[0]]
		for field := range pending[0].Fields() {
			// The controller does not keep managedFields.
			if !field.IsExported() || field.Name == "ManagedFields" {
				continue
			}
			word := describe(field)
			if len(line)+len(word) >= width {
				fmt.Println(line)
				line = "   "
			}
			line += " " + word
		}
		fmt.Println(line)
	}
}
