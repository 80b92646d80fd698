-- Changes the profile of known.sql so that it has two functions, on lines of app.c, and a count besides time:
--
--           seconds   page-faults
--   setup      1      3,000, on the main thread in the first second
--   solve      3      1,000, on the writer in the third
--
-- Its GPU work stays.
DELETE FROM sample; DELETE FROM source; DELETE FROM metric;
UPDATE run SET user_ns = 4e9, system_ns = 0;
INSERT INTO source (id, path) VALUES (1, 'app.c');
UPDATE function SET source = 1 WHERE module = 1;
UPDATE location SET source = 1, line = id WHERE function IN (SELECT id FROM function WHERE module = 1);
INSERT INTO metric (id, name, unit, total) VALUES (1, 'page-faults', 1, 4000);

WITH stretch (thread, stack, metric, each, first, samples) AS
    (VALUES (1, 2, NULL, 1e7, 0, 100), (1, 3, NULL, 1e7, 100, 300), (1, 2, 1, 30, 0, 100), (2, 3, 1, 10, 200, 100))
INSERT INTO sample (time_ns, thread, stack, metric, weight_ns, value)
SELECT 50e9 + (first + step.value - 0.5) * 1e7, thread, stack, metric, iif(metric, 0, each), iif(metric, each, 0)
FROM stretch, generate_series(1, 300) AS step WHERE step.value <= samples;
