package simwechat

import (
	"bytes"
	"crypto/aes"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/silenceper/wechat/v2/util"

	"github.com/waypost-gateway/waypost/internal/sim/simtencent"
)

// cdn holds iLink's encrypted files.
type cdn struct {
	mu    sync.Mutex
	files map[string][]byte
	slots map[string]slot
}

// A slot is what a bot announces before an upload.
type slot struct {
	FileKey string `json:"filekey"`
	Type    int    `json:"media_type"`
	RawSize int    `json:"rawsize"`
	MD5     string `json:"rawfilemd5"`
	Size    int    `json:"filesize"`
}

type item struct {
	Type  int     `json:"type"`
	Text  payload `json:"text_item"`
	Image payload `json:"image_item"`
	File  payload `json:"file_item"`
	Video payload `json:"video_item"`
}

type payload struct {
	Text  string `json:"text"`
	Name  string `json:"file_name"`
	Media struct {
		Param string `json:"encrypt_query_param"`
		Key   []byte `json:"aes_key"`
	} `json:"media"`
}

// item encrypts a user's file. Each type spells its key in another of the ways that WeChat has.
func (c *cdn) item(f simtencent.File) simtencent.Object {
	key, param := []byte(rand.Text()[:16]), rand.Text()+"+/="
	block, _ := aes.NewCipher(key)
	data := util.PKCS5Padding(bytes.Clone(f.Data), aes.BlockSize)
	util.NewECBEncryptor(block).CryptBlocks(data, data)
	c.mu.Lock()
	c.files[param] = data
	c.mu.Unlock()

	media := simtencent.Object{"encrypt_query_param": param}
	fields := simtencent.Object{"media": media}
	switch f.Type {
	case "image":
		fields["aeskey"] = hex.EncodeToString(key)
	case "file":
		fields["file_name"], fields["len"] = f.Name, fmt.Sprint(len(f.Data))
		media["aes_key"] = base64.StdEncoding.EncodeToString(hex.AppendEncode(nil, key))
	default:
		media["aes_key"] = base64.StdEncoding.EncodeToString(key)
	}
	return simtencent.Object{"type": map[string]int{"image": 2, "voice": 3, "file": 4, "video": 5}[f.Type], f.Type + "_item": fields}
}

func (c *cdn) reserve(s slot) simtencent.Object {
	c.mu.Lock()
	defer c.mu.Unlock()
	param := rand.Text()
	c.slots[param] = s
	return simtencent.Object{"upload_param": param}
}

func (c *cdn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	param := r.URL.Query().Get("encrypted_query_param")
	c.mu.Lock()
	s, reserved := c.slots[param]
	uploaded := r.URL.Path == "/c2c/upload" && reserved && s.Size == len(body) && s.FileKey == r.URL.Query().Get("filekey")
	if uploaded {
		c.files[param] = body
	}
	file := c.files[param]
	c.mu.Unlock()
	switch {
	case uploaded:
		w.Header().Set("X-Encrypted-Param", param)
	case r.URL.Path == "/c2c/download" && file != nil:
		_, _ = w.Write(file)
	default:
		http.NotFound(w, r)
	}
}

// bubble returns what a bot's item shows, if a client can make it out.
func (c *cdn) bubble(it item) (simtencent.Bubble, bool) {
	if it.Type == 1 {
		return simtencent.Bubble{Text: it.Text.Text, Markdown: true}, it.Text.Text != ""
	}
	kind := map[int]struct {
		name     string
		slotType int
		payload
	}{2: {"image", 1, it.Image}, 4: {"file", 3, it.File}, 5: {"video", 2, it.Video}}[it.Type]
	c.mu.Lock()
	s, data := c.slots[kind.Media.Param], bytes.Clone(c.files[kind.Media.Param])
	c.mu.Unlock()
	key, _ := hex.AppendDecode(nil, kind.Media.Key)
	block, err := aes.NewCipher(key)
	if err != nil || s.Type != kind.slotType || len(data) != (s.RawSize/aes.BlockSize+1)*aes.BlockSize {
		return simtencent.Bubble{}, false
	}
	util.NewECBDecryptor(block).CryptBlocks(data, data)
	file := &simtencent.File{Type: kind.name, Name: kind.Name, Data: data[:s.RawSize]}
	return simtencent.Bubble{File: file}, fmt.Sprintf("%x", md5.Sum(file.Data)) == s.MD5
}
