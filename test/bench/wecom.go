package main

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha1"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	corpID     = "ww0123456789abcdef"
	agentID    = 1000002
	wecomToken = "simulated"
	aesKey     = "SimulatedKeyForTheBenchmark0123456789abcdeA"

	// A plaintext is a random prefix, the message's length, the message, the corp id and padding.
	prefixSize = 16
	headerSize = prefixSize + 4
	padTo      = 32
)

var wecomCipher, wecomIV = func() (cipher.Block, []byte) {
	key, _ := base64.RawStdEncoding.DecodeString(aesKey) // a constant of the right length
	block, _ := aes.NewCipher(key)
	return block, key[:aes.BlockSize]
}()

// serveWeCom grants a token, and takes every call.
func serveWeCom(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprint(w, `{"errcode":0,"access_token":"simulated","expires_in":7200}`)
}

type callback struct{ query, body string }

// sealCallback returns question n, from a member of its own.
func sealCallback(n int) callback {
	now := strconv.FormatInt(time.Now().Unix(), 10)
	message := fmt.Sprintf("<xml><ToUserName>%s</ToUserName><FromUserName>member%d</FromUserName><CreateTime>%s</CreateTime>"+
		"<MsgType>text</MsgType><Content>%s</Content><MsgId>%[2]d</MsgId><AgentID>%[5]d</AgentID></xml>", corpID, n, now, question(n), agentID)
	data := binary.BigEndian.AppendUint32(make([]byte, prefixSize), uint32(len(message)))
	data = append(data, message+corpID...)
	padding := padTo - len(data)%padTo
	data = append(data, bytes.Repeat([]byte{byte(padding)}, padding)...)
	cipher.NewCBCEncrypter(wecomCipher, wecomIV).CryptBlocks(data, data)

	sealed := base64.StdEncoding.EncodeToString(data)
	query := url.Values{"timestamp": {now}, "nonce": {strconv.Itoa(n)}}
	query.Set("msg_signature", signature(query, sealed))
	return callback{query.Encode(), "<xml><Encrypt><![CDATA[" + sealed + "]]></Encrypt></xml>"}
}

// openCallback returns the text of a callback.
func openCallback(r *http.Request) (string, error) {
	var envelope struct{ Encrypt string }
	if err := xml.NewDecoder(r.Body).Decode(&envelope); err != nil {
		return "", err
	}
	if query := r.URL.Query(); query.Get("msg_signature") != signature(query, envelope.Encrypt) {
		return "", errors.New("the signature does not match")
	}
	data, err := base64.StdEncoding.DecodeString(envelope.Encrypt)
	if err != nil {
		return "", err
	}
	cipher.NewCBCDecrypter(wecomCipher, wecomIV).CryptBlocks(data, data)
	var message struct{ Content string }
	err = xml.Unmarshal(data[headerSize:][:binary.BigEndian.Uint32(data[prefixSize:])], &message)
	return message.Content, err
}

func signature(query url.Values, sealed string) string {
	signed := []string{wecomToken, query.Get("timestamp"), query.Get("nonce"), sealed}
	slices.Sort(signed)
	sum := sha1.Sum([]byte(strings.Join(signed, "")))
	return hex.EncodeToString(sum[:])
}
