package node

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/waypost-gateway/waypost/internal/api"
	"github.com/waypost-gateway/waypost/internal/config"
)

func tokenFile(c *config.Config) string { return filepath.Join(c.DataDir, "admin-token") }

// adminToken returns the configured token, or else the one in data_dir, which it may create.
func adminToken(c *config.Config, create bool) (string, error) {
	if c.Admin.Token != "" {
		return c.Admin.Token, nil
	}
	data, err := os.ReadFile(tokenFile(c))
	token := strings.TrimSpace(string(data))
	switch {
	case token != "":
		return token, nil
	case err != nil && !errors.Is(err, os.ErrNotExist):
		return "", err
	case !create:
		return "", fmt.Errorf("there is no admin token in %s; run this in the gateway's folder, with its configuration", tokenFile(c))
	}
	if err := os.MkdirAll(c.DataDir, 0o700); err != nil {
		return "", err
	}
	token = rand.Text()
	return token, os.WriteFile(tokenFile(c), []byte(token+"\n"), 0o600)
}

// Admin is a client for this node's admin API.
func (n *Node) Admin() api.Client {
	return api.Client{URL: Origin(n.admin.Addr().String()), Token: n.token, Dial: n.network.Dial}
}

// AdminOf is a client for the gateway that runs with a configuration.
func AdminOf(c *config.Config) (api.Client, error) {
	token, err := adminToken(c, false)
	return api.Client{URL: Origin(c.Admin.Listen), Token: token}, err
}
