-- Adds to the profile of ../views/known.sql what exports carry:
--
--   lines in app.c, and in kernel.cuh for a quarter of the kernel's time;
--   0.3 s in the child of main > solve > setup > solve > solve, and 0.2 s of main > solve > main;
--   launches; a graph whose two copies overlap on one stream; a wait; and ranges that nest and that cross.
DELETE FROM source; DELETE FROM pc_sample;
INSERT INTO source (id, path) VALUES (1, 'app.c'), (2, 'kernel.cuh');
UPDATE function SET source = 1 WHERE module = 1;
UPDATE location SET source = 1, line = 10 * id WHERE function IN (SELECT id FROM function WHERE module = 1);

INSERT INTO module (id, kind, name) VALUES (6, 1, 'app.cubin');
INSERT INTO function (id, module, name) VALUES (9, 6, 'stencil');
INSERT INTO frame (id, module, address) VALUES (9, 1, 9), (10, 6, 0), (11, 6, 16);
INSERT INTO location (id, frame, function, source, line) VALUES (9, 9, 1, 1, 11), (10, 10, 9, 1, 71), (11, 11, 9, 2, 5);
INSERT INTO pc_sample VALUES (1, 1, 1, 10, 'long_scoreboard', 30), (2, 1, 1, 11, 'wait', 10);

INSERT INTO stack VALUES (9, NULL, 9), (10, 9, 3), (11, 10, 2), (12, 11, 3), (13, 12, 3), (14, 10, 1);
UPDATE sample SET stack = iif(time_ns < 52.3e9, 13, 14) WHERE thread = 3;

UPDATE operation SET stream = 7, launch_ns = start_ns - 1000;
INSERT INTO operation (task, thread, stack, device, shape, stream, graph, launch_ns, start_ns, end_ns, bytes)
VALUES (2, 1, 3, 1, 1, 7, 1, 54.5e9, 54.6e9, 54.8e9, 10), (2, 1, 3, 1, 1, 7, 1, 54.5e9, 54.7e9, 54.9e9, 10);
INSERT INTO operation_total (task, thread, stack, device, shape, count, total_ns, bytes)
VALUES (2, 1, 3, 1, 1, 2, 0.4e9, 20);

INSERT INTO call_total (id, process, name, blocking, count, total_ns) VALUES (1, 1, 'cudaDeviceSynchronize', 1, 1, 0.3e9);
INSERT INTO wait (call, thread, stack, start_ns, end_ns) VALUES (1, 1, 3, 54.6e9, 54.9e9);
INSERT INTO range (thread, name, start_ns, end_ns)
VALUES (1, 'inner', 51e9, 52e9), (1, 'outer', 51e9, 53e9), (1, 'crossing', 52.5e9, 54e9);
