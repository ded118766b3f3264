package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"golang.org/x/time/rate"
)

// client is the only way to the API server, so its one token bucket keeps the whole process to the grant.
type client struct {
	*cluster
	limiter *rate.Limiter
}

// do sends one request, and decodes the answer into result. A PATCH is a merge patch.
func (c *client) do(ctx context.Context, method, path string, body, result any) error {
	request, err := c.request(ctx, method, path, body)
	if err != nil {
		return err
	}
	if err := c.limiter.Wait(ctx); err != nil {
		return fmt.Errorf("waiting for API budget: %w", err)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		var status struct{ Message string }
		_ = json.NewDecoder(response.Body).Decode(&status)
		return fmt.Errorf("%s: %s", response.Status, status.Message)
	}
	return json.NewDecoder(response.Body).Decode(result)
}

func (c *client) request(ctx context.Context, method, path string, body any) (*http.Request, error) {
	var content io.Reader
	if body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		content = bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(ctx, method, c.server+path, content)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", name+"/"+version)
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	token, err := c.token()
	if len(token) > 0 {
		request.Header.Set("Authorization", "Bearer "+string(bytes.TrimSpace(token)))
	}
	return request, err
}
