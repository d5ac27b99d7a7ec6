-- Standing queries on a topic of orders, with commands and answers in Kafka. See docs/standing-queries.md.

SET 'execution.checkpointing.interval' = '2 s';
-- A partition without rows must not hold the watermark back.
SET 'table.exec.source.idle-timeout' = '5 s';

SET 'weir.standing.retention' = '7 d';
-- Kafka refuses a message over 1 MB by default, which would fail the job.
SET 'weir.standing.max-answer-size' = '900 kb';

CREATE TABLE orders (
  order_id BIGINT, shop INT, price BIGINT, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '10' MINUTE
) WITH (
  'connector' = 'kafka', 'topic' = 'orders', 'properties.bootstrap.servers' = '127.0.0.1:9092',
  'scan.startup.mode' = 'earliest-offset', 'format' = 'csv'
);

-- Commands keep their order only within a partition, so send them all to one.
CREATE TABLE commands (line STRING) WITH (
  'connector' = 'kafka', 'topic' = 'commands', 'properties.bootstrap.servers' = '127.0.0.1:9092',
  'scan.startup.mode' = 'earliest-offset', 'format' = 'raw'
);

CREATE TABLE answers (line STRING) WITH (
  'connector' = 'kafka', 'topic' = 'answers', 'properties.bootstrap.servers' = '127.0.0.1:9092',
  'format' = 'raw', 'sink.partitioner' = 'fixed', 'sink.parallelism' = '1', 'sink.delivery-guarantee' = 'exactly-once',
  'sink.transactional-id-prefix' = 'answers', 'properties.transaction.timeout.ms' = '600000'
);
