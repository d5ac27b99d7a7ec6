-- Flights that left New York in January 2013. The paths are relative to this folder.

CREATE TABLE departures (
  dep_ts TIMESTAMP(3), flight_id BIGINT, sched_hour TIMESTAMP(3), carrier STRING, flight_no INT,
  tailnum STRING, origin STRING, dest STRING, dep_delay INT, distance INT,
  WATERMARK FOR dep_ts AS dep_ts - INTERVAL '1' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'data/departures.csv.gz', 'format' = 'csv', 'csv.null-literal' = '');

CREATE TABLE arrivals (
  arr_ts TIMESTAMP(3), flight_id BIGINT, tailnum STRING, dest STRING, arr_delay INT, air_time INT,
  WATERMARK FOR arr_ts AS arr_ts - INTERVAL '1' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'data/arrivals.csv.gz', 'format' = 'csv', 'csv.null-literal' = '');

CREATE TABLE cancellations (
  sched_ts TIMESTAMP(3), flight_id BIGINT, carrier STRING, tailnum STRING, origin STRING, dest STRING,
  WATERMARK FOR sched_ts AS sched_ts - INTERVAL '1' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'data/cancellations.csv', 'format' = 'csv', 'csv.null-literal' = '');

CREATE TABLE weather (
  obs_ts TIMESTAMP(3), origin STRING, temp_f DOUBLE, wind_mph DOUBLE, precip_in DOUBLE, visib_mi DOUBLE,
  WATERMARK FOR obs_ts AS obs_ts - INTERVAL '1' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'data/weather.csv.gz', 'format' = 'csv', 'csv.null-literal' = '');

CREATE TABLE planes (
  tailnum STRING, built INT, manufacturer STRING, seats INT, PRIMARY KEY (tailnum) NOT ENFORCED
) WITH ('connector' = 'filesystem', 'path' = 'data/planes.csv', 'format' = 'csv', 'csv.null-literal' = '');

-- Which of these routes were flown again after a cancellation?
SET 'pipeline.name' = 'routes-flown-again';
SELECT DISTINCT c.carrier, c.dest
FROM cancellations c JOIN departures d ON c.carrier = d.carrier AND c.dest = d.dest AND d.dep_ts > c.sched_ts
WHERE c.carrier IN ('9E', 'AA', 'B6', 'DL', 'EV', 'MQ', 'UA', 'US')
  AND c.dest IN ('ATL', 'BOS', 'CLT', 'DCA', 'DFW', 'DTW', 'FLL', 'LAX', 'MCO', 'MIA', 'ORD', 'SFO');

-- Where did these carriers have both a three-hour delay and a cancellation?
SET 'pipeline.name' = 'delayed-and-cancelled';
SELECT DISTINCT d.carrier, d.origin
FROM departures d JOIN cancellations c ON d.carrier = c.carrier AND d.origin = c.origin
WHERE d.dep_delay >= 180 AND d.carrier IN ('AA', 'DL', 'UA') AND d.origin IN ('EWR', 'JFK', 'LGA');

-- How much did the aircraft of each manufacturer fly?
SET 'pipeline.name' = 'totals-by-manufacturer';
SELECT p.manufacturer, COUNT(*) AS flights, SUM(CAST(d.distance AS BIGINT) * p.seats) AS seat_miles, SUM(d.dep_delay) AS delay_min
FROM departures d JOIN planes p ON d.tailnum = p.tailnum
GROUP BY p.manufacturer;

-- Which long delays did an aircraft have before a cancellation? Any row may be needed again.
SET 'pipeline.name' = 'earlier-delays-of-cancelled-aircraft';
SELECT c.flight_id AS cancelled_id, d.flight_id AS late_id, d.dep_delay
FROM cancellations c JOIN departures d ON c.tailnum = d.tailnum AND d.dep_ts < c.sched_ts
WHERE d.dep_delay >= 120;

-- How late did each flight leave and land? It lands within 13 hours, so a departure can be evicted after that.
SET 'pipeline.name' = 'finished-flights';
SET 'weir.late-rows' = 'fail';
SET 'weir.tables.departures.unique' = 'flight_id';
SET 'weir.tables.arrivals.references.departures.columns' = 'flight_id';
SET 'weir.tables.arrivals.references.departures.max-before' = '0 s';
SET 'weir.tables.arrivals.references.departures.max-after' = '13 h';
SELECT d.flight_id, d.carrier, d.origin, d.dest, d.dep_delay, a.arr_delay
FROM departures d JOIN arrivals a ON d.flight_id = a.flight_id;

-- How many aircraft left each airport on each day? A day can be evicted when the watermark has passed it.
SET 'pipeline.name' = 'aircraft-per-day';
SELECT origin, CAST(dep_ts AS DATE) AS dt, COUNT(DISTINCT tailnum) AS aircraft
FROM departures GROUP BY origin, CAST(dep_ts AS DATE);
