package wechat

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/channels/internal/tencent"
)

// A cdnFile is where an encrypted file lies.
type cdnFile struct {
	URL        string `json:"full_url,omitempty"`
	Param      string `json:"encrypt_query_param,omitempty"`
	Key        string `json:"aes_key,omitempty"`
	Encryption int    `json:"encrypt_type,omitempty"`
}

func (c *ilink) cdnURL(action string, query url.Values) string {
	return cmp.Or(c.apiURL, ilinkCDN) + "/c2c/" + action + "?" + query.Encode()
}

// key reads any of the three spellings of a file's key. A malformed one does not decrypt.
func (p *payload) key() []byte {
	key := []byte(p.HexKey)
	if len(key) == 0 {
		key, _ = base64.StdEncoding.DecodeString(p.Media.Key)
	}
	if len(key) == 32 {
		key, _ = hex.AppendDecode(nil, key)
	}
	return key
}

func (c *ilink) Fetch(ctx context.Context, att channels.Attachment, limit int64) (channels.File, error) {
	var p payload
	if err := json.Unmarshal([]byte(att.Ref), &p); err != nil {
		return channels.File{}, channels.Errorf(channels.Rejected, "the attachment is not from this channel")
	}
	link := cmp.Or(p.Media.URL, c.cdnURL("download", url.Values{"encrypted_query_param": {p.Media.Param}}))
	resp, err := c.links.Do(ctx, tencent.Request{URL: link, Limit: limit + tencent.MaxPadding})
	if err == nil && (p.HexKey != "" || p.Media.Key != "") {
		resp.Body, err = tencent.DecryptECB(p.key(), resp.Body)
	}
	if err != nil {
		return channels.File{}, err
	}
	return resp.File(att, limit)
}

// uploadTypes gives getuploadurl's number for a type of item.
var uploadTypes = map[int]int{imageItem: 1, videoItem: 2, fileItem: 3}

// itemType is the way in which WeChat can show a file. A bot's voice goes as a file too.
func itemType(f *channels.File) int {
	switch format := tencent.FormatOf(f); {
	case f.Kind == channels.Image && (format == tencent.JPEG || format == tencent.PNG || format == tencent.GIF):
		return imageItem
	case f.Kind == channels.Video && format == tencent.MP4:
		return videoItem
	}
	return fileItem
}

// upload encrypts a file under a key of its own, and returns the item that shows it.
func (c *ilink) upload(ctx context.Context, login credential, to channels.ChatID, f *channels.File) (item, error) {
	var key, name [16]byte
	_, _ = rand.Read(key[:])
	_, _ = rand.Read(name[:])
	hexKey, fileKey := hex.EncodeToString(key[:]), hex.EncodeToString(name[:])
	it, ciphertext := item{Type: itemType(f)}, tencent.EncryptECB(key, f.Data)

	var slot struct {
		URL   string `json:"upload_full_url"`
		Param string `json:"upload_param"`
	}
	if err := c.call(ctx, login, "getuploadurl", object{
		"filekey": fileKey, "media_type": uploadTypes[it.Type], "to_user_id": to, "aeskey": hexKey, "no_need_thumb": true,
		"rawsize": len(f.Data), "rawfilemd5": fmt.Sprintf("%x", md5.Sum(f.Data)), "filesize": len(ciphertext),
	}, &slot); err != nil {
		return it, err
	}
	resp, err := c.links.Do(ctx, tencent.Request{
		URL:    cmp.Or(slot.URL, c.cdnURL("upload", url.Values{"encrypted_query_param": {slot.Param}, "filekey": {fileKey}})),
		Header: http.Header{"Content-Type": {"application/octet-stream"}},
		Body:   ciphertext,
	})
	if err != nil {
		return it, err
	}
	media := cdnFile{Param: resp.Header.Get("X-Encrypted-Param"), Key: base64.StdEncoding.EncodeToString([]byte(hexKey)), Encryption: 1}
	if media.Param == "" {
		return it, channels.Errorf(channels.Unavailable, "the upload was not confirmed")
	}
	switch size := json.Number(fmt.Sprint(len(ciphertext))); it.Type {
	case imageItem:
		it.Image = payload{Media: media, ImageSize: size}
	case videoItem:
		it.Video = payload{Media: media, VideoSize: size}
	default:
		it.File = payload{Media: media, Name: tencent.UploadName("file", f), Length: numeral(fmt.Sprint(len(f.Data)))}
	}
	return it, nil
}
