-- Orders and payments from Kafka to Kafka, exactly once. See docs/deploy.md.

SET 'pipeline.name' = 'orders';
SET 'execution.checkpointing.interval' = '2 s';
-- A partition without rows must not hold the watermark back.
SET 'table.exec.source.idle-timeout' = '5 s';

SET 'weir.mode' = 'rewrite';
-- Lets Weir free rows by the watermark. A row behind it fails the job, and 'drop' would count it.
SET 'weir.late-rows' = 'fail';

CREATE TABLE orders (
  order_id BIGINT, shop INT, price BIGINT, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '10' MINUTE
) WITH (
  'connector' = 'kafka', 'topic' = 'orders', 'properties.bootstrap.servers' = '127.0.0.1:9092',
  'scan.startup.mode' = 'earliest-offset', 'format' = 'csv'
);

CREATE TABLE payments (
  order_id BIGINT, shop INT, amount BIGINT, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '10' MINUTE
) WITH (
  'connector' = 'kafka', 'topic' = 'payments', 'properties.bootstrap.servers' = '127.0.0.1:9092',
  'scan.startup.mode' = 'earliest-offset', 'format' = 'csv'
);

CREATE TABLE suspect_shops (shop INT) WITH (
  'connector' = 'kafka', 'topic' = 'suspect-shops', 'properties.bootstrap.servers' = '127.0.0.1:9092',
  'format' = 'csv', 'sink.delivery-guarantee' = 'exactly-once',
  'sink.transactional-id-prefix' = 'suspect-shops', 'properties.transaction.timeout.ms' = '600000'
);

CREATE TABLE unpaid_orders (order_id BIGINT, price BIGINT) WITH (
  'connector' = 'kafka', 'topic' = 'unpaid-orders', 'properties.bootstrap.servers' = '127.0.0.1:9092',
  'format' = 'csv', 'sink.delivery-guarantee' = 'exactly-once',
  'sink.transactional-id-prefix' = 'unpaid-orders', 'properties.transaction.timeout.ms' = '600000'
);

CREATE TABLE revenue (shop INT, payments BIGINT, amount BIGINT, PRIMARY KEY (shop) NOT ENFORCED) WITH (
  'connector' = 'upsert-kafka', 'topic' = 'revenue', 'properties.bootstrap.servers' = '127.0.0.1:9092',
  'key.format' = 'csv', 'value.format' = 'csv', 'sink.delivery-guarantee' = 'exactly-once',
  'sink.transactional-id-prefix' = 'revenue', 'properties.transaction.timeout.ms' = '600000'
);

EXECUTE STATEMENT SET
BEGIN
  -- Shops with a payment far above one of their prices. State: three entries for each shop.
  INSERT INTO suspect_shops
  SELECT DISTINCT o.shop
  FROM orders o JOIN payments p ON o.shop = p.shop AND p.amount > o.price + 500
  WHERE o.shop BETWEEN 1 AND 500;

  -- Orders without a payment in two minutes. State: the rows that the watermark has not passed.
  INSERT INTO unpaid_orders
  SELECT o.order_id, o.price FROM orders o
  WHERE NOT EXISTS (
    SELECT 1 FROM payments p
    WHERE p.order_id = o.order_id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '2' MINUTE);

  -- Payments by the shop that took the order. State: counts and sums for each order.
  INSERT INTO revenue
  SELECT o.shop, COUNT(*), SUM(p.amount)
  FROM orders o JOIN payments p ON o.order_id = p.order_id
  GROUP BY o.shop;
END;
