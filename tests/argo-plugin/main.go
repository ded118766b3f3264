// A plugin of any of Argo's three kinds, built on Argo's own module, for the tests of the bridge.
//
// It appends each call, with all of its arguments, to the file -calls. What it answers is up to the config that the
// Rollout or the metric gives it.
package main

import (
	"encoding/json"
	"flag"
	"log"
	"os"
	"sync"

	"github.com/hashicorp/go-plugin"
)

var (
	kind      = flag.String("kind", "trafficrouter", "trafficrouter, metricprovider or step")
	callsPath = flag.String("calls", os.DevNull, "the file that calls are appended to")
	qps       = flag.Float64("qps", 5, "the rate of its own client; negative for no limit")
	flooders  = flag.Int("flood", 0, "how many threads list ConfigMaps without a pause")
	inCluster = flag.Bool("in-cluster", false, "ignore KUBECONFIG, as some published plugins do")
)

// By magic cookie. Each file adds its own, since older versions of Argo have no step plugins.
var kinds = map[string]plugin.PluginSet{}

var callsLock sync.Mutex

func record(method string, arguments map[string]any) {
	arguments["method"], arguments["pid"] = method, os.Getpid()
	callsLock.Lock()
	defer callsLock.Unlock()
	file, err := os.OpenFile(*callsPath, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	if err := json.NewEncoder(file).Encode(arguments); err != nil {
		log.Fatal(err)
	}
}

func main() {
	flag.Parse()
	handshake := plugin.HandshakeConfig{ProtocolVersion: 1, MagicCookieKey: "ARGO_ROLLOUTS_RPC_PLUGIN", MagicCookieValue: *kind}
	plugin.Serve(&plugin.ServeConfig{HandshakeConfig: handshake, Plugins: kinds[*kind]})
}
