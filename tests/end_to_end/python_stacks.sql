-- Each sampled stack as: samples, milliseconds, and its frames from the root. A Python frame is FUNCTION:LINE, a label
-- is its name, and any run of native frames is ~.
.separator ' '
CREATE TEMP TABLE word (frame INTEGER PRIMARY KEY, text);
INSERT OR IGNORE INTO word
SELECT frame.id, CASE kind WHEN 4 THEN function.name || ':' || ifnull(location.line, 0) WHEN 2 THEN module.name ELSE '~' END
FROM frame JOIN module ON module.id = frame.module JOIN location ON location.frame = frame.id
           JOIN function ON function.id = location.function;
CREATE TEMP TABLE callee AS SELECT id, ifnull(caller, 0) AS caller, text FROM stack JOIN word USING (frame);
CREATE INDEX temp.by_caller ON callee (caller);
WITH RECURSIVE path (id, text, last) AS (
  SELECT id, text, text FROM callee WHERE caller = 0
  UNION ALL
  SELECT callee.id, iif(callee.text = '~' AND last = '~', path.text, path.text || ' ' || callee.text), callee.text
  FROM path JOIN callee ON callee.caller = path.id)
SELECT count(*), sum(weight_ns) / 1e6, text FROM sample JOIN path ON path.id = sample.stack GROUP BY text;
