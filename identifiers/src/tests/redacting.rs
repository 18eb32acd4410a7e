//! Fake secrets are put together at run time, so that no scanner takes this file for a leak.

use crate::redact;

fn random(length: usize) -> String {
    "q7Zp2Lm9Xc4Vb8Nw1Rt6Yk3Hd5Gf0Js".chars().cycle().take(length).collect()
}

/// `frame` with `secret` in place of `§` loses the secret, and nothing else.
#[track_caller]
fn assert_redacted(frame: &str, secret: &str) {
    let text = frame.replace('§', secret);
    let redacted = redact(&text);
    assert_eq!(redacted.text(), frame.replace('§', "[REDACTED]"), "{secret}");
    assert_eq!(redacted.count(), frame.matches('§').count(), "{frame}");
    assert_eq!(redact(redacted.text()).count(), 0, "{frame}");
}

#[test]
fn tokens_of_known_shapes() {
    let prefixes = [
        "sk-",
        "sk-ant-api03-",
        "sk-proj-",
        "sk_live_",
        "ghp_",
        "ghs_",
        "github_pat_",
        "glpat-",
        "xoxb-",
        "AIza",
        "npm_",
        "hf_",
        "ya29.",
    ];
    let mut tokens = prefixes.map(|prefix| prefix.to_owned() + &random(36)).to_vec();
    tokens.push("AKIA".to_owned() + &random(16).to_uppercase());
    tokens.push(format!("eyJ{}.eyJ{}.{}", random(17), random(30), random(43)));
    for token in tokens {
        for frame in ["§", "use § and §.", r#"{"out":"a\n§\n"}"#, "密钥§です", "https://§@example.com/a"]
        {
            assert_redacted(frame, &token);
        }
    }
    assert_redacted("https://hooks.slack.com/services/§ ok", &format!("T0123/B0456/{}", random(24)));
}

#[test]
fn private_keys_whole_or_cut_off() {
    let (begin, end) =
        (["-----BEGIN RSA PRIVATE", "KEY-----"].join(" "), ["-----END RSA PRIVATE", "KEY-----"].join(" "));
    let line = random(64);
    for gap in ["\n", "\r\n", "\\n", "\n+", "\n    ", " ", "\n    12\t", "\n    12→", "\\n\" +\n  \""] {
        assert_redacted(&format!("key: {begin}{gap}§{gap}{end}\nafter"), &[&line, &line, "Zm9v"].join(gap));
        assert_redacted(&format!("{begin}{gap}§\nThe build went on."), &[&*line, &line].join(gap));
    }
    assert_redacted(&format!("{begin}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n§\n{end}"), &line);
    assert_redacted(&format!("if line == \"{begin}\" {{ parse() }}"), "");
}

#[test]
fn credentials_in_headers_and_urls() {
    for frame in [
        "curl -H 'Authorization: Bearer §' https://example.com",
        r#"{"authorization": "Basic §", "a": 1}"#,
        "Proxy-Authorization: §",
        "x-api-key: §\r\nHost: a",
        "send Bearer § along",
        "Cookie: §; theme=dark",
        "https://example.com/a?access_token=§&page=2",
        "(https://example.com/a?x=1&key=§)",
        "https://example.com/a?X-Amz-Signature=§#top",
    ] {
        assert_redacted(frame, &random(32));
    }
    for password in ["hunter2", "p@ss:w0rd!", "swordfish", "s3cr#t"] {
        assert_redacted("postgres://app:§@db:5432/main and redis://:§@cache", password);
        assert_redacted("curl -s -u admin:§ https://example.com", password);
    }
}

#[test]
fn a_token_in_the_place_of_a_user() {
    for token in [format!("ghp_{}", random(36)), "0f3a".repeat(10)] {
        for password in ["", ":", ":x-oauth-basic"] {
            assert_redacted("git clone https://§@example.com/a.git", &format!("{token}{password}"));
        }
        assert_redacted("postgres://service_account_prod_01:§@db/main", &token);
    }
}

#[test]
fn a_secret_between_a_clue_and_its_own_secret() {
    let token = format!("ghp_{}", random(36));
    for frame in ["curl -u §:§ https://example.com", "https://bot.§:§@example.com"] {
        assert_redacted(frame, &token);
    }
}

#[test]
fn values_of_telling_names() {
    for frame in [
        "export DB_PASSWORD=§\nPORT=80",
        "PGPASSWORD=§ psql",
        "+CLIENT_SECRET='§'",
        "db:\n  password: §\n  port: 80",
        "[db]\npassword = §\n",
        r#"{"user": "a", "password": "§"}"#,
        r#""{\"password\":\"§\"}""#,
        "mysql --password=§ -h db",
        "Server=db;Password=§;Pooling=true",
        "connect(password=\"§\")",
    ] {
        for password in ["hunter2", "swordfish", "Tr0ub4dor&3", &random(400)] {
            assert_redacted(frame, password);
        }
    }
    for frame in [
        "API_KEY=§",
        "apiKey: '§',",
        "tool --token § -v",
        "aws_secret_access_key = §",
        "STRIPE_KEY=§",
        "env[\"GH_TOKEN\"] = \"§\"",
        "//host/:_authToken=§",
    ] {
        for token in [random(40), "0f3a".repeat(8), format!("{}/{}+a", random(20), random(17))] {
            assert_redacted(frame, &token);
        }
    }
    assert_redacted("password: \"§\" # old", "correct horse \\\" battery 马");
}

#[test]
fn hashes_placeholders_and_code_stay() {
    for text in [
        "token = next()",
        "let token = tokens[0]; password = user.password; secret = get_secret2()",
        "fn login(password: String, api_key: Option<&str>)",
        "  password: string\n  token: Token\n  secret: bytes\n  password: newPassword,\n",
        "connect(password=password, token=self.token2)",
        "if password == \"a1b2c3d4\" || Token::Ident2345",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 key: 123e4567-e89b-12d3-a456-426614174000",
        "CACHE_KEY=9fceb02d0ae598e95dc970b74767f19372d61af8",
        "API_KEY=$API_KEY TOKEN=${TOKEN} SECRET=<secret> PASSWORD= make API_KEY=your-api-key-here",
        "token: ${{ secrets.GITHUB_TOKEN }}\nid-token: write",
        "OPENAI_API_KEY=sk-... ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
        "Authorization: Bearer $TOKEN, Authorization: Bearer <token>, Bearer authentication",
        "max_tokens=4096 \"input_tokens\": 123456789 token: 12345678 PWD=/home/me",
        "\"password\": \"Enter your password\", token = \"identifier\"",
        "--password string   the password to use",
        "task-0123456789abcdefghijklmnop sk-learn-compatible-estimators ASIAN_MARKETS",
        "https://example.com:8080/a@b ssh://git@example.com/a postgres://user:password@db docker run -u 1000:1000",
        "PRIVATE_KEY=./keys/id1.pem tests passed: 12345678a",
    ] {
        assert_eq!(redact(text).text(), text);
    }
}

#[test]
fn long_runs_of_clues_are_searched() {
    for unit in
        ["http://", "key", "token=(", "sk-", "eyJ-", "Bearer ", "-----BEGIN PRIVATE KEY-----", "password=$"]
    {
        assert_eq!(redact(&unit.repeat(10_000 / unit.len())).count(), 0, "{unit}");
    }
}

#[test]
fn passwords_in_everyday_places() {
    let frames = [
        "mysql -u root -p§ shop",
        "mysqldump -h db -p'§' shop",
        "sshpass -p § ssh -p 2222 deploy@web",
        "docker login -u ada -p \"§\" registry.test",
        "redis-cli -h cache -a § ping",
        "sqlcmd -S db -U sa -P §",
        "CREATE USER 'app'@'%' IDENTIFIED BY '§';",
        "ALTER USER app IDENTIFIED WITH caching_sha2_password BY '§';",
        "ALTER ROLE app WITH LOGIN PASSWORD '§';",
        "- name: DB_PASSWORD\n  value: §\n",
        "{\"name\": \"DB_PASSWORD\", \"value\": \"§\"}",
        "<password>§</password>",
        "<add key=\"SmtpPassword\" value=\"§\" />",
        "define('DB_PASSWORD', '§');",
        "os.environ[\"DB_PASSWORD\"] = \"§\"",
        "source.setPassword(\"§\");",
        "    client-key-data: §\n",
        "machine api.test login ada password §",
        "machine api.test\n  login ada\n  password §\n",
        "the password is §.",
        "The password for the admin account is `§`",
        "my API key is §",
        "**Password:** §",
        "- **Password**: `§`",
        "requirepass §",
        "psk=\"§\"",
        "requests.get(url, auth=(\"ada\", \"§\"))",
        "const API_KEY: &str = \"§\";",
        "storePassword \"§\"",
        "gh secret set DEPLOY_TOKEN --body \"§\"",
        "db.test:5432:shop:app:§",
        "user: ada, pw: §",
        "USER: ada\nPASS: §",
        "environment:\n  PASS: §\n",
    ];
    for frame in frames {
        assert_redacted(frame, &["Otter", "41", "lamp"].concat());
    }
    assert_redacted("postgres://app:§@db.test/shop", &["ab/", "Cd9+x"].concat());
    assert_redacted("https://discord.com/api/webhooks/§", &format!("1029384756102938475/{}", random(68)));
}

#[test]
fn what_only_looks_like_a_secret_stays() {
    for text in [
        "git switch sk-2041-invoice-rounding-fix",
        "git switch sk-2041-internationalization",
        "=== RUN   TestParseV2Header\n--- PASS: TestParseV2Header (0.00s)\n    --- PASS: Fuzz2Bytes",
        "PASS: test_utf8_names\nPASS: sha256-round-trip\nPass: Decode64Bit (12 ms)",
        "existingSecret: orders-db-v2",
        "--private-key /srv/keys/prod1.pem",
        "S3_KEY=exports/2026/orders.parquet",
        "\"forgotPassword\": \"Mot de passe oublié ?\"",
        "\"password\": \"Passwort\"",
        "\"password\": \"パスワード\"",
        "resetPassword: \"/auth/resetPassword\"",
        "docker build --secret id=npmrc,src=.npmrc .",
        "mysql -u root -p shop && mkdir -p build2/out",
        "docker run -p 8080:80 login-service",
        "the password is base64-encoded, and the token is wrong",
        "- name: DB_PASSWORD\n  valueFrom:\n",
        "<label for=\"password\">Password</label>",
        "https://registry.test:8443/@scope/name",
    ] {
        assert_eq!(redact(text).text(), text);
    }
}
