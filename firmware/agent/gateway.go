package agent

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"time"
)

var errNotFound = errors.New("not found")

// client uses no proxy and follows no redirect: the gateway is all that an airlock holds.
var client = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true, ResponseHeaderTimeout: time.Minute},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// call asks the gateway, and tries again for as long as it or the service behind it is down.
// The answer goes into room, if that is large enough.
func (a *agent) call(ctx context.Context, method, path string, body []byte, limit int64, room []byte) ([]byte, error) {
	for {
		answer, status, err := exchange(ctx, method, "http://"+a.Gateway.String()+path, body, limit, room)
		switch {
		case err != nil || status >= http.StatusInternalServerError:
			log.Printf("%s: status %d, %v; trying again", path, status, err)
		case status == http.StatusNotFound:
			return nil, fmt.Errorf("%s: %w", path, errNotFound)
		case status != http.StatusOK:
			return nil, fmt.Errorf("%s: status %d", path, status)
		case int64(len(answer)) > limit:
			return nil, fmt.Errorf("%s is longer than %d bytes", path, limit)
		default:
			return answer, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

func exchange(ctx context.Context, method, url string, body []byte, limit int64, room []byte) ([]byte, int, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return nil, 0, err
	}
	defer response.Body.Close()
	answer := bytes.NewBuffer(room)
	_, err = answer.ReadFrom(io.LimitReader(response.Body, limit+1))
	return answer.Bytes(), response.StatusCode, err
}

func (a *agent) fetch(ctx context.Context, name string, limit int64) ([]byte, error) {
	return a.call(ctx, http.MethodGet, "/v1/"+name, nil, limit, nil)
}

// fetchFiles returns boot files, one after the other and with spare bytes of room after them, only if they are those
// that the payload names. They are large, so each is read straight into its place.
func (a *agent) fetchFiles(ctx context.Context, spare int64, files ...File) ([]byte, error) {
	for _, file := range files {
		spare += file.Size + 3
	}
	joined := make([]byte, 0, spare+bytes.MinRead)
	for _, file := range files {
		// The kernel looks for each archive on a four-byte boundary.
		joined = append(joined, make([]byte, -len(joined)&3)...)
		data, err := a.call(ctx, http.MethodGet, "/v1/files/"+file.SHA256, nil, file.Size, joined[len(joined):])
		if err != nil {
			return nil, err
		}
		if digest(data) != file.SHA256 {
			return nil, fmt.Errorf("the gateway's copy of %s has another digest", file.SHA256)
		}
		joined = append(joined, data...)
	}
	return joined, nil
}

// register shows Keylime's registrar both keys, and proves that they share a TPM.
func (a *agent) register(ctx context.Context) error {
	path := keylimeAPI + "/agents/" + a.claim.AgentID
	keys, _ := json.Marshal(map[string]any{"ek_tpm": a.identity.EK, "aik_tpm": a.identity.AK, "mtls_cert": "disabled"})
	raw, err := a.call(ctx, http.MethodPost, path, keys, maxClaim, nil)
	if err != nil {
		return err
	}
	var challenge struct{ Results struct{ Blob []byte } }
	if err := json.Unmarshal(raw, &challenge); err != nil {
		return err
	}
	secret, err := a.identity.Activate(challenge.Results.Blob)
	if err != nil {
		return err
	}
	tag := keylimeHMAC([]byte(base64.StdEncoding.EncodeToString(secret)), a.claim.AgentID)
	answer, _ := json.Marshal(map[string]string{"auth_tag": tag})
	_, err = a.call(ctx, http.MethodPut, path+"/activate", answer, maxClaim, nil)
	return err
}
