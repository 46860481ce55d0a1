package mysql

import (
	"context"
	"net"

	"pgsmj/internal/source"
	"pgsmj/internal/source/adapter"
)

const checkSQL = `SELECT CURRENT_USER(), IF(@@max_user_connections > 0, @@max_user_connections, @@max_connections), count(*),
  IFNULL(GROUP_CONCAT(IF(engine IN ('MyISAM', 'Aria', 'MEMORY', 'CSV', 'ARCHIVE'), table_name, NULL) SEPARATOR ', '), '')
FROM information_schema.tables WHERE table_schema = DATABASE()`

func (c *conn) Check(ctx context.Context, connections int) ([]source.Finding, error) {
	rows, err := adapter.Texts(ctx, c, checkSQL)
	if err != nil {
		return nil, err
	}
	user, allowed, tables, untransacted := rows[0][0], int(number(rows[0][1])), rows[0][2], rows[0][3]
	findings := []source.Finding{source.Fine("MySQL %s; user %s can see %s tables and views", c.version, user, tables)}
	if allowed < connections {
		findings = append(findings, source.Warn("Lower --source-connections.", "it allows %d connections, and pgsmj may want %d", allowed, connections))
	}
	if untransacted != "" {
		findings = append(findings, source.Warn("Convert them to InnoDB.", "these tables are read outside the snapshot: %s", untransacted))
	}
	address, isTCP := c.socket.RemoteAddr().(*net.TCPAddr)
	if security := c.flavor.first.TLS; isTCP && !address.IP.IsLoopback() && (security == nil || security.InsecureSkipVerify) {
		findings = append(findings, source.Warn(source.VerifyRemedy, "the server's name is not verified, and the connection may not be encrypted"))
	}
	return findings, nil
}
